package lineage

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var mention = regexp.MustCompile(`\$\{?(\w+)`)

// printers are commands that only print, whatever follows these words. One that
// is not listed counts as a step, which at worst has a cell run again.
var printers = strings.Split("cat,cut,df,diff,du,echo,file,free,grep,head,id,ls,lscpu,nproc,printenv,printf,ps,pwd,seq,"+
	"sha256sum,stat,tail,test,tr,true,uname,uptime,wc,which,whoami,git describe,git rev-parse,git status,go version,java -version", ",")

// onlyPrints reports whether a shell script is made of commands that change nothing.
func onlyPrints(script string) bool {
	parsed, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return false
	}
	prints := true
	syntax.Walk(parsed, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Redirect:
			prints = prints && (node.Op == syntax.RdrIn || node.Word.Lit() == "/dev/null" ||
				node.Op == syntax.DplOut && slices.Contains([]string{"1", "2"}, node.Word.Lit()))
		case *syntax.CallExpr:
			line := ""
			for _, word := range node.Args {
				line += word.Lit() + " "
			}
			prints = prints && (line == "" || len(node.Args) == 2 && node.Args[1].Lit() == "--version" ||
				slices.ContainsFunc(printers, func(printer string) bool { return strings.HasPrefix(line, printer+" ") }))
		}
		return prints
	})
	return prints
}
