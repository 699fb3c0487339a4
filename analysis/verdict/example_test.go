package verdict_test

import (
	"fmt"
	"log"

	"github.com/perfnb/perfnb/analysis/verdict"
)

func ExampleClaim() {
	fmt.Println(verdict.Claim("H1").Saying("Large sorts gain").All("sort*").Where("size", "1000").FasterBy(1.5))
	// Output:
	// H1 claim "Large sorts gain": all sort* where size=1000 faster by 1.5x
}

func ExampleParse() {
	hypotheses, err := verdict.Parse("claims.txt", `
H1 claim: sort* faster by 20%
H2 control: parse same within 5%
H3 check: go test ./...`)
	if err != nil {
		log.Fatal(err)
	}
	for _, h := range hypotheses {
		fmt.Println(h)
	}
	// Output:
	// H1 claim: all sort* faster by 1.2x
	// H2 control: all parse same within 5%
	// H3 check: go test ./...
}
