package cli

import (
	"slices"
	"strings"
)

// LayOut is what a window of some width shows for a headline and its message.
func LayOut(headline, message string, columns int) string {
	var lines []string
	for _, line := range slices.Concat(unstyled(headline), explanation(message)).layOut(columns) {
		lines = append(lines, line.render(false))
	}
	return strings.Join(lines, "\n")
}
