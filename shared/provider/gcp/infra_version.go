package gcp

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/specdrop/specdrop/shared/internal/lazy"
	"github.com/specdrop/specdrop/shared/resource"
)

// Vet refuses a constraint that only an earlier Terraform meets, as Google lets no deployment go back.
func (*infraDeployments) Vet(u resource.Update) error {
	if _, changed := u.Change("tfVersionConstraint"); !changed {
		return nil
	}
	inUse := u.Live.Outputs.Text("tfVersion")
	operator, version := parseClause(inUse)
	if version == nil || operator != "" {
		return nil
	}
	for clause := range strings.SplitSeq(u.Properties.Text("tfVersionConstraint"), ",") {
		if allowsOnlyEarlier(clause, version) {
			return resource.Refuse(fmt.Errorf("tfVersionConstraint allows only earlier versions, but the deployment runs Terraform %s, and Google does not let it go back", inUse))
		}
	}
	return nil
}

var versionClause = lazy.Regexp(`^\s*(=|<|<=|~>)?\s*v?(\d{1,9}(?:\.\d{1,9}){0,2})\s*$`)

// parseClause reads one part of a Terraform constraint. It gives no version for one that sets no upper bound, or that it does not know.
func parseClause(clause string) (operator string, version []int) {
	parts := versionClause().FindStringSubmatch(clause)
	if parts == nil {
		return "", nil
	}
	for digits := range strings.SplitSeq(parts[2], ".") {
		number, _ := strconv.Atoi(digits) // The pattern has checked it.
		version = append(version, number)
	}
	return parts[1], version
}

func allowsOnlyEarlier(clause string, than []int) bool {
	operator, bound := parseClause(clause)
	if bound == nil {
		return false
	}
	padded := func(version []int) []int { return slices.Concat(version, []int{0, 0})[:3] }
	switch operator {
	case "~>": // Only the last number that is written may rise.
		fixed := len(bound) - 1
		return slices.Compare(bound[:fixed], padded(than)[:fixed]) < 0
	case "<":
		return slices.Compare(padded(bound), padded(than)) <= 0
	}
	return slices.Compare(padded(bound), padded(than)) < 0
}
