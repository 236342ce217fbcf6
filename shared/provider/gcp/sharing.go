package gcp

import (
	"fmt"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/resource"
)

// holding is a resource in a deployment. Google lets two deployments hold the
// same one, and destroys it with whichever lets go of it first.
type holding struct {
	// what names it for people.
	what string
	// alsoIn is another deployment that holds it, if any.
	alsoIn string
}

// sharedAmong describes the holdings that another deployment has too.
func sharedAmong(holdings []holding) (shared []string) {
	for _, h := range holdings {
		if h.alsoIn != "" {
			shared = append(shared, h.what+", which deployment "+h.alsoIn+" also holds")
		}
	}
	slices.Sort(shared)
	return shared
}

func refuseToDestroy(doing string, shared []string, wayOut string) error {
	if more := len(shared) - maxErrorsShown; more > 0 {
		shared = append(shared[:maxErrorsShown:maxErrorsShown], fmt.Sprintf("and %d more", more))
	}
	return resource.Refuse(fmt.Errorf("%s would destroy %s. %s", doing, strings.Join(shared, "; "), wayOut))
}

// sparingPolicy gives a delete policy that destroys nothing shared. One policy covers
// the whole deployment, so there is none if only some resources are shared.
func sparingPolicy(name string, holdings []holding, abandonCommand string) (string, error) {
	switch shared := sharedAmong(holdings); len(shared) {
	case 0:
		return destroy, nil
	case len(holdings):
		return abandon, nil
	default:
		return "", refuseToDestroy("deleting deployment "+name, shared,
			"To keep all of its resources, run `"+abandonCommand+"` and retry. Then delete those that you no longer need")
	}
}

func waitForSharer(name, what string) error {
	return resource.Postpone(fmt.Errorf("deployment %s is busy, and may also hold %s", name, what), 0)
}
