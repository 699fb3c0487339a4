//go:build !linux

package stepper

import "errors"

func trace(int) ([]uint64, error) { return nil, errors.New("that needs Linux") }
