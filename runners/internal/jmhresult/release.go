package jmhresult

// Generator is the Maven artifact that compiles perfnb's own benchmarks. It
// brings JMH itself as a dependency.
const Generator = "org.openjdk.jmh:jmh-generator-annprocess:1.37"
