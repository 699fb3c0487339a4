package hazards

// head says which side of the comparison this is.
const head = false
