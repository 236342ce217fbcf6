package scope

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec/datasource"
)

// ErrOutside marks a refusal by a scope.
var ErrOutside = errors.New("outside the spec's scope")

type outsideError string

func (e outsideError) Error() string      { return string(e) }
func (outsideError) Is(target error) bool { return target == ErrOutside }

// Outside is a refusal that matches ErrOutside.
func Outside(format string, args ...any) error {
	return resource.Refuse(outsideError(fmt.Sprintf(format, args...)))
}

// CheckOpen fails for a scope that allows nothing.
func (s Scope) CheckOpen() error {
	if s.closed == "" {
		return nil
	}
	return Outside("%s", s.closed)
}

func (s Scope) allow(noun, value string, patterns []string) error {
	if err := s.CheckOpen(); err != nil || !s.Limits() {
		return err
	}
	if matchesAny(patterns, value) {
		return nil
	}
	return Outside("the scope %q does not allow the %s %.200q: it allows %s", s.Prefix, noun, value, cmp.Or(strings.Join(patterns, ", "), "none"))
}

func matchesAny(patterns []string, value string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, value) })
}

func matches(pattern, value string) bool {
	start, rest, wild := strings.Cut(pattern, "*")
	value, ok := strings.CutPrefix(value, start)
	if !ok || !wild {
		return ok && value == ""
	}
	parts := strings.Split(rest, "*")
	for _, part := range parts[:len(parts)-1] {
		if _, value, ok = strings.Cut(value, part); !ok {
			return false
		}
	}
	return strings.HasSuffix(value, parts[len(parts)-1])
}

// The fields of an ARN.
const (
	arnRegion = iota + 3
	arnAccount
	arnResource
)

// arnField is empty for anything but an ARN.
func arnField(arn string, field int) string {
	fields := strings.SplitN(arn, ":", arnResource+1)
	if fields[0] != "arn" || len(fields) <= arnResource {
		return ""
	}
	return fields[field]
}

// awsAccount is empty for the stack's own, so that an object has one address whichever role reaches it.
func (s Scope) awsAccount() string {
	if account := arnField(s.Role, arnAccount); account != arnField(s.CommandTopic, arnAccount) {
		return account
	}
	return ""
}

// Settle puts a place in the account that the scope's calls reach.
func (s Scope) Settle(place resource.Place) resource.Place {
	if place.Cloud == "aws" {
		place.Account = s.awsAccount()
	}
	return place
}

func (s Scope) CheckPlace(place resource.Place) error {
	switch place.Cloud {
	case "aws":
		// A call would reach another account, where the same name may stand for something else.
		if place.Account != s.awsAccount() && s.closed == "" {
			return Outside("it lives in %s, which the spec's scope no longer reaches: restore the scope, or forget the resource",
				cmp.Or(place.Account, "the stack's own account"))
		}
		return s.checkRegion(place.Region)
	case "spot":
		return cmp.Or(s.allow("Spot account", place.Account, strings.Fields(s.SpotAccount)), s.checkRegion(place.Region))
	case "gcp":
		return s.allow("Google project", place.Account, s.GCPProjects)
	}
	return s.CheckOpen()
}

func (s Scope) checkRegion(region string) error {
	if region == "" || len(s.Regions) == 0 {
		return s.CheckOpen()
	}
	return s.allow("region", region, s.Regions)
}

// CheckIdentity goes by the last step of an ARN or a path, since that is all that the clouds go by.
func (s Scope) CheckIdentity(identity resource.Identity, value string) error {
	name := value[strings.LastIndex(value, "/")+1:]
	switch identity {
	case resource.InstanceProfile:
		return cmp.Or(s.allow("instance profile", name, s.InstanceProfiles), s.checkStackProfile(name))
	case resource.ServiceRole:
		return s.allow("service role", name, s.ServiceRoles)
	case resource.ServiceAccount:
		return s.allow("service account", name, s.ServiceAccounts)
	case resource.ProjectMember:
		project, _, _ := strings.Cut(strings.TrimPrefix(value, "projects/"), "/")
		return s.allow("Google project", project, s.GCPProjects)
	case resource.AnyInstance:
		if s.Limits() {
			return Outside("%.200q can act on any instance of the account, which the scope %q does not allow", value, s.Prefix)
		}
		return nil
	}
	if s.Limits() && !slices.Contains(s.InstanceProfiles, "*") {
		return Outside("%.200q would bring its own instance profile, and the scope %q does not allow every one", value, s.Prefix)
	}
	return s.checkStackCopy(value)
}

// A parameter's name may end in :version or :label.
var selector = regexp.MustCompile(`:[^:/]*$`)

// CheckLookUp fails with platform.ErrDenied for a look-up that the scope does not allow.
func (s Scope) CheckLookUp(l platform.LookUp) error {
	if err := s.checkLookUp(l); err != nil {
		return fmt.Errorf("%w: %w", platform.ErrDenied, err)
	}
	return nil
}

func (s Scope) checkLookUp(l platform.LookUp) error {
	name := strings.TrimSpace(l.Name)
	region := cmp.Or(arnField(name, arnRegion), l.Region, arnField(s.CommandTopic, arnRegion))
	if source := datasource.Find(l.Source); source != nil { // What it may see is up to the scope's role.
		if source.Global {
			return s.CheckOpen()
		}
		return s.checkRegion(region)
	}
	inARN := arnField(name, arnResource)
	noun, patterns := "secret", s.Secrets
	if l.Source != platform.Parameter {
		name = cmp.Or(strings.TrimPrefix(inARN, "secret:"), name)
	} else {
		name = cmp.Or(strings.TrimPrefix(inARN, "parameter"), name)
		noun, name, patterns = "parameter", rooted(selector.ReplaceAllString(name, "")), nil
		for _, pattern := range s.Parameters {
			patterns = append(patterns, rooted(pattern))
		}
	}
	return cmp.Or(s.allow(noun, name, patterns), s.checkRegion(region))
}

func rooted(parameter string) string { return "/" + strings.TrimPrefix(parameter, "/") }

// Raise gives the stricter of an approval mode and the scope's lowest.
func (s Scope) Raise(mode string) string {
	if slices.Index(approvalModes, s.Approval) > slices.Index(approvalModes, mode) {
		return s.Approval
	}
	return mode
}
