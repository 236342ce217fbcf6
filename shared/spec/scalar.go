package spec

import (
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/specdrop/specdrop/shared/internal/lazy"
)

// The numbers of YAML 1.2's core schema. Unlike 1.1, it has no bare octals and no base 60.
var (
	decimalNumber = lazy.Regexp(`^[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$`)
	radixNumber   = lazy.Regexp(`^(0x[0-9a-fA-F]+|0o[0-7]+)$`)
	endlessNumber = lazy.Regexp(`^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`)
)

var (
	errNotNumber  = errors.New("must be a number")
	errOutOfRange = errors.New("must be a finite number between -2^53 and 2^53")
)

// kindOfUnquoted tells what a scalar without quotes is.
func kindOfUnquoted(text string) kind {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return nullKind
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return boolKind
	}
	if strings.ContainsAny(text[:1], "+-.0123456789") &&
		(isPlainInteger(text) || decimalNumber().MatchString(text) || radixNumber().MatchString(text) || endlessNumber().MatchString(text)) {
		return numberKind
	}
	return textKind
}

func parseNumber(text string) (float64, error) {
	const largest, longest = 1 << 53, 400
	switch {
	case len(text) > longest:
		return 0, errNotNumber
	case isPlainInteger(text) || decimalNumber().MatchString(text):
		n, err := strconv.ParseFloat(text, 64)
		if err != nil || math.Abs(n) > largest || math.Abs(n) == largest && isRounded(text) {
			return 0, errOutOfRange
		}
		return n, nil
	case radixNumber().MatchString(text):
		n, err := strconv.ParseInt(text, 0, 64)
		if err != nil || n > largest {
			return 0, errOutOfRange
		}
		return float64(n), nil
	case endlessNumber().MatchString(text):
		return 0, errOutOfRange
	}
	return 0, errNotNumber
}

// isPlainInteger knows the commonest numbers, which are in range and spelt as formatNumber would.
func isPlainInteger(text string) bool {
	const safeDigits = 15
	return text != "" && len(text) <= safeDigits && !hasLeadingZero(text) &&
		!strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

func formatNumber(n float64) string {
	if n == 0 {
		n = 0 // not -0
	}
	return strconv.FormatFloat(n, 'f', -1, 64)
}

func isRounded(decimal string) bool {
	exact, ok := new(big.Rat).SetString(decimal)
	if ok {
		_, ok = exact.Float64()
	}
	return !ok
}

func hasLeadingZero(number string) bool {
	digits := strings.TrimLeft(number, "+-")
	return len(digits) > 1 && digits[0] == '0' && '0' <= digits[1] && digits[1] <= '9'
}

// parseBool also takes YAML 1.1's words, which are unambiguous where a boolean is wanted.
func parseBool(text string) (truth, ok bool) {
	if len(text) > len("false") {
		return false, false
	}
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	}
	return false, false
}
