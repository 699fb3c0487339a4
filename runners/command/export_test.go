package command

var ParseCell = parseCell
