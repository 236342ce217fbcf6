// Package scope holds the limits that an operator puts on the specs under one key prefix.
// A spec outside every scope has the stack's own settings. Every JSON name here is a stored format.
package scope

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Scope allows only what it lists, except that with no Regions it allows all. A * in a list stands for any text.
type Scope struct {
	// Prefix is a folder under specs/, such as "shop/".
	Prefix string `json:"prefix"`
	// CommandTopic and ApprovalTopic are ARNs, in the stack's account.
	CommandTopic  string `json:"commandTopic"`
	ApprovalTopic string `json:"approvalTopic"`
	// Topics are the ARNs of more topics that this scope's triggers hear.
	Topics []string `json:"topics,omitempty"`

	// Role is assumed for every call to AWS, look-ups included. Without one, the worker's own role serves.
	Role    string   `json:"role,omitempty"`
	Regions []string `json:"regions,omitempty"`
	// InstanceProfiles and ServiceRoles are IAM names, and ServiceAccounts are Google's emails.
	InstanceProfiles []string `json:"instanceProfiles,omitempty"`
	ServiceRoles     []string `json:"serviceRoles,omitempty"`
	ServiceAccounts  []string `json:"serviceAccounts,omitempty"`
	// Secrets and Parameters are the names that specs may look up.
	Secrets    []string `json:"secrets,omitempty"`
	Parameters []string `json:"parameters,omitempty"`
	// Functions are the names of the Lambda functions that checks may call.
	Functions []string `json:"functions,omitempty"`

	// SpotSecret is an ARN. Without one, the stack's token serves for SpotAccount.
	SpotAccount string `json:"spotAccount,omitempty"`
	SpotSecret  string `json:"spotSecret,omitempty"`
	// GCPProjects has the default project first.
	GCPProjects []string `json:"gcpProjects,omitempty"`

	// Approval is the lowest mode. A spec that says less gets this.
	Approval string `json:"approval,omitempty"`

	// Chat hears of this scope's specs, and of no others.
	Chat Chat `json:"chat,omitzero"`

	// closed says why the scope allows nothing.
	closed string
	// stackProfiles, if there are any, limit instance profiles besides what the scope says.
	stackProfiles []string
	// stackFunctions, unless nil, limit functions besides what the scope says.
	stackFunctions *[]string
}

// Parse reads a scope as the stack stores it. It refuses a field that it does not know, which might be a limit.
func Parse(data []byte) (Scope, error) {
	var s Scope
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&s); err != nil {
		return Scope{}, fmt.Errorf("reading a scope: %w", err)
	}
	if !json.Valid(data) {
		return Scope{}, errors.New("reading a scope: more text follows it")
	}
	// CloudFormation joins an empty list into one empty text.
	for _, list := range []*[]string{
		&s.Topics, &s.Regions, &s.InstanceProfiles, &s.ServiceRoles, &s.ServiceAccounts, &s.Secrets, &s.Parameters, &s.Functions, &s.GCPProjects, &s.Chat.About,
	} {
		*list = slices.DeleteFunc(*list, func(item string) bool { return item == "" })
	}
	return s, s.Check()
}

var (
	prefixShape  = regexp.MustCompile(`^([A-Za-z0-9][\w.-]*/)+$`)
	roleShape    = regexp.MustCompile(`^arn:[a-z-]+:iam::\d{12}:role/[\w+=.@/-]+$`)
	accountShape = regexp.MustCompile(`^act-[0-9a-z]+$`)
)

// approvalModes go from the lowest to the highest.
var approvalModes = []string{"never", "destructive", "always"}

// Check reports every fault in what the operator wrote.
func (s Scope) Check() error {
	var faults []error
	expect := func(holds bool, format string, args ...any) {
		if !holds {
			faults = append(faults, fmt.Errorf("scope %q: %s", s.Prefix, fmt.Sprintf(format, args...)))
		}
	}
	expect(prefixShape.MatchString(s.Prefix) && !strings.HasPrefix(s.Prefix, "specs/"),
		`the prefix is a folder under specs/ of letters, digits, ".", "_" and "-", and ends in a slash, such as "shop/"`)
	expect(!strings.Contains("/"+s.Prefix, "/files/"), "a folder called files holds no specs")
	expect(s.Role == "" || roleShape.MatchString(s.Role), "%q is not the ARN of a role", s.Role)
	expect(s.SpotAccount == "" || accountShape.MatchString(s.SpotAccount), "%q is not a Spot account, such as act-1a2b3c4d", s.SpotAccount)
	expect(s.SpotSecret == "" || s.SpotAccount != "", "a Spot secret needs the Spot account too")
	expect(s.Approval == "" || slices.Contains(approvalModes, s.Approval), "approval is one of %s", strings.Join(approvalModes, ", "))
	return errors.Join(faults...)
}

// Overlaps reports whether a spec could be in both scopes.
func (s Scope) Overlaps(other Scope) bool {
	return strings.HasPrefix(s.Prefix, other.Prefix) || strings.HasPrefix(other.Prefix, s.Prefix)
}
