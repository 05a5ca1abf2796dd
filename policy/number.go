package policy

import (
	"math/big"
	"strconv"
	"strings"
)

// maxDigits keeps exact arithmetic cheap: 1e999999999 would otherwise be a billion digits.
const maxDigits = 1000

// modest reports whether a JSON number is within maxDigits in both length and exponent.
func modest(number string) bool {
	at := strings.IndexAny(number, "eE")
	if at < 0 || len(number) > maxDigits {
		return len(number) <= maxDigits
	}
	exponent, err := strconv.Atoi(number[at+1:])
	return err == nil && -maxDigits <= exponent && exponent <= maxDigits
}

// exact returns the value of a modest JSON number.
func exact(number string) *big.Rat {
	value, _ := new(big.Rat).SetString(number)
	return value
}
