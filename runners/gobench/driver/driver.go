//go:build ignore

// This file is compiled with the code that is generated from a snippet, which
// defines perfnbRun. Its names have a prefix because they share a package with
// the snippet's own. The environment says what to do:
//
//	PERFNB_VARIANT  the variant's index
//	PERFNB_TIME     a value for -test.benchtime; if empty, its result is described instead
//	PERFNB_OUTPUT   the file for the answer
//	PERFNB_PARAM_*  the parameters
//	PERFNB_SEAT     where to ask for turns, after the warm-up

package main

import (
	perfnbFlag "flag"
	perfnbFmt "fmt"
	perfnbOS "os"
	perfnbReflect "reflect"
	perfnbSort "sort"
	perfnbStrings "strings"
	perfnbTesting "testing"
	perfnbTime "time"
)

type perfnbB = perfnbTesting.B

// perfnbVariant holds a variant twice: to be timed, and to hand its results to
// perfnbRecord.
type perfnbVariant struct {
	timed    func(*perfnbB)
	recorded func()
}

var (
	perfnbNever   bool
	perfnbSink    any
	perfnbResults []string
	// perfnbWatch is replaced by profile.go.
	perfnbWatch = func() (done func()) { return func() {} }
)

func main() { perfnbRun() }

// perfnbParam reads a parameter at run time, so that it is not a constant.
func perfnbParam[T any](name string) (value T) {
	text := perfnbOS.Getenv("PERFNB_PARAM_" + name)
	if s, ok := any(&value).(*string); ok {
		*s = text
	} else if _, err := perfnbFmt.Sscan(text, &value); err != nil {
		panic(err)
	}
	return value
}

// perfnbKeep consumes a result. The compiler must assume that what it points to
// escapes, as a returned value does, but nothing is allocated here.
//
//go:noinline
func perfnbKeep[T any](result T, _ ...any) {
	if perfnbNever {
		perfnbSink = result
	}
}

// perfnbRepeat hides the variant from the optimiser behind a function value.
//
//go:noinline
func perfnbRepeat(variant func()) func(*perfnbB) {
	return func(b *perfnbB) {
		for b.Loop() {
			variant()
		}
	}
}

// perfnbChoose runs the variant that the environment asks for.
func perfnbChoose(variants []perfnbVariant) {
	var index int
	if _, err := perfnbFmt.Sscan(perfnbOS.Getenv("PERFNB_VARIANT"), &index); err != nil {
		panic(err)
	}
	var answer string
	if benchtime := perfnbOS.Getenv("PERFNB_TIME"); benchtime == "" {
		variants[index].recorded()
		answer = perfnbStrings.Join(perfnbResults, ", ")
	} else {
		perfnbTesting.Init()
		seat := perfnbOS.Getenv("PERFNB_SEAT")
		perfnbOS.Unsetenv("PERFNB_SEAT")
		answer = perfnbMeasure(variants[index], perfnbTenth(benchtime))
		perfnbOS.Setenv("PERFNB_SEAT", seat)
		done := perfnbWatch()
		answer += perfnbMeasure(variants[index], benchtime)
		done()
	}
	if err := perfnbOS.WriteFile(perfnbOS.Getenv("PERFNB_OUTPUT"), []byte(answer), 0o600); err != nil {
		panic(err)
	}
}

// perfnbTenth returns the length of the warm-up.
func perfnbTenth(benchtime string) string {
	if duration, err := perfnbTime.ParseDuration(benchtime); err == nil {
		return (duration / 10).String()
	}
	var n int
	if _, err := perfnbFmt.Sscanf(benchtime, "%dx", &n); err != nil {
		panic(err)
	}
	return perfnbFmt.Sprint(1+n/10, "x")
}

// perfnbMeasure returns a line of iterations, nanoseconds, bytes and allocations.
func perfnbMeasure(v perfnbVariant, benchtime string) string {
	if err := perfnbFlag.Set("test.benchtime", benchtime); err != nil {
		panic(err)
	}
	r := perfnbTesting.Benchmark(v.timed)
	return perfnbFmt.Sprintln(r.N, r.T.Nanoseconds(), r.MemBytes, r.MemAllocs)
}

func perfnbRecord(results ...any) {
	for _, result := range results {
		perfnbResults = append(perfnbResults, perfnbDescribe(perfnbReflect.ValueOf(result), map[perfnbVisit]bool{}))
	}
}

// perfnbVisit marks a pointer, map or slice that is being described.
type perfnbVisit struct {
	address uintptr
	length  int
	of      perfnbReflect.Type
}

// perfnbDescribe spells out a value's contents without its types or addresses,
// so that equal results from different processes read the same.
func perfnbDescribe(v perfnbReflect.Value, open map[perfnbVisit]bool) string {
	if kind := v.Kind(); kind == perfnbReflect.Pointer || kind == perfnbReflect.Map || kind == perfnbReflect.Slice {
		visit := perfnbVisit{address: v.Pointer(), of: v.Type()}
		if kind == perfnbReflect.Slice {
			visit.length = v.Len()
		}
		if open[visit] {
			return "cycle"
		}
		open[visit] = true
		defer delete(open, visit)
	}
	var parts []string
	switch v.Kind() {
	case perfnbReflect.Invalid:
		return "nil"
	case perfnbReflect.Pointer, perfnbReflect.Interface:
		return perfnbDescribe(v.Elem(), open)
	case perfnbReflect.String:
		return perfnbFmt.Sprintf("%q", v.String())
	case perfnbReflect.Slice, perfnbReflect.Array:
		if v.Kind() == perfnbReflect.Slice && v.Type().Elem().Kind() == perfnbReflect.Uint8 {
			return perfnbFmt.Sprintf("%q", v.Bytes())
		}
		for i := range v.Len() {
			parts = append(parts, perfnbDescribe(v.Index(i), open))
		}
	case perfnbReflect.Struct:
		for i := range v.NumField() {
			parts = append(parts, perfnbDescribe(v.Field(i), open))
		}
	case perfnbReflect.Map:
		for entry := v.MapRange(); entry.Next(); {
			parts = append(parts, perfnbDescribe(entry.Key(), open)+":"+perfnbDescribe(entry.Value(), open))
		}
		perfnbSort.Strings(parts)
	case perfnbReflect.Func, perfnbReflect.Chan, perfnbReflect.UnsafePointer:
		panic("a result that holds a " + v.Kind().String() + " cannot be compared; return plain data")
	default:
		switch { // not by %v alone, which would call a String method
		case v.CanInt():
			return perfnbFmt.Sprint(v.Int())
		case v.CanUint():
			return perfnbFmt.Sprint(v.Uint())
		case v.CanFloat():
			return perfnbFmt.Sprint(v.Float())
		case v.CanComplex():
			return perfnbFmt.Sprint(v.Complex())
		}
		return perfnbFmt.Sprint(v.Bool())
	}
	return "[" + perfnbStrings.Join(parts, " ") + "]"
}
