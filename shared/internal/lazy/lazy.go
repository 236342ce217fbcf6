// Package lazy keeps work out of a function's start-up, which every cold start waits for.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp compiles the pattern when it is first asked for. One with counted repeats can take a third of a millisecond.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
