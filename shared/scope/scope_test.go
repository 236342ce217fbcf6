package scope_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/scope"
)

func TestParseRefusesWhatItCannotEnforce(t *testing.T) {
	for text, want := range map[string]string{
		`{"prefix": "shop"}`:                       "ends in a slash",
		`{"prefix": "specs/shop/"}`:                "a folder under specs/",
		`{"prefix": "../"}`:                        "a folder under specs/",
		`{"prefix": ""}`:                           "a folder under specs/",
		`{"prefix": "a/", "role": "admin"}`:        "not the ARN of a role",
		`{"prefix": "a/", "approval": "often"}`:    "never, destructive, always",
		`{"prefix": "a/", "spotSecret": "arn:x"}`:  "needs the Spot account",
		`{"prefix": "a/", "spotAccount": "act-*"}`: "not a Spot account",
		`{"prefix": "a/", "subnets": []}`:          "unknown field",
	} {
		if _, err := scope.Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestAListThatCloudFormationLeftEmptyLimitsNoRegion(t *testing.T) {
	s, err := scope.Parse([]byte(`{"prefix": "a/", "regions": [""]}`))
	if err := errors.Join(err, s.CheckPlace(resource.Place{Cloud: "aws", Region: "eu-west-1"})); err != nil {
		t.Error(err)
	}
}

func TestAStarStandsForAnyText(t *testing.T) {
	for pattern, names := range map[string]map[string]bool{
		"web":     {"web": true, "web2": false, "we": false, "Web": false},
		"web-*":   {"web-": true, "web-a": true, "a-web-a": false},
		"*-web":   {"a-web": true, "a-web-b": false},
		"ab*ba":   {"abba": true, "aba": false},
		"a*b*c":   {"abc": true, "a-b-b-c": true, "acb": false},
		"w.b[a]?": {"w.b[a]?": true, "weba": false},
	} {
		s := scope.Scope{Prefix: "a/", InstanceProfiles: []string{pattern}}
		for name, allowed := range names {
			if err := s.CheckIdentity(resource.InstanceProfile, name); (err == nil) != allowed {
				t.Errorf("%q against %q: %v", name, pattern, err)
			}
		}
	}
}

func TestALookUpIsHeldToItsScopeHoweverItIsSpelt(t *testing.T) {
	s := scope.Scope{Prefix: "shop/", Regions: []string{"eu-west-1"}, Secrets: []string{"shop/*"}, Parameters: []string{"/shop/*", "flat"}}
	const secrets, parameters = "arn:aws:secretsmanager:eu-west-1:111122223333:secret:", "arn:aws:ssm:eu-west-1:111122223333:parameter/"
	for l, allowed := range map[platform.LookUp]bool{
		{Source: platform.ManagedSecret, Name: "shop/db"}:                                             true,
		{Source: platform.ManagedSecret, Name: secrets + "shop/db-AbCdEf"}:                            true,
		{Source: platform.ManagedSecret, Name: " bank/db"}:                                            false,
		{Source: platform.ManagedSecret, Name: secrets + "bank/db:secret:shop/db"}:                    false,
		{Source: platform.ManagedSecret, Name: secrets + "parametershop/db"}:                          false,
		{Source: platform.ManagedSecret, Name: "shop/db", Region: "us-east-1"}:                        false,
		{Source: platform.ManagedSecret, Name: strings.Replace(secrets, "eu-", "us-", 1) + "shop/db"}: false,
		{Source: platform.Parameter, Name: "/shop/image:3"}:                                           true,
		{Source: platform.Parameter, Name: parameters + "shop/image"}:                                 true,
		{Source: platform.Parameter, Name: parameters + "flat"}:                                       true,
		{Source: platform.Parameter, Name: "flat:live"}:                                               true,
		{Source: platform.Parameter, Name: "/shopping/image"}:                                         false,
		{Source: platform.Parameter, Name: parameters + "bank/shop/image"}:                            false,
	} {
		if err := s.CheckLookUp(l); (err == nil) != allowed || !allowed && !errors.Is(err, platform.ErrDenied) {
			t.Errorf("%+v: %v", l, err)
		}
	}
}

func TestARoleInTheStacksOwnAccountLeavesAddressesAsTheyAre(t *testing.T) {
	for role, want := range map[string]string{"": "", "arn:aws:iam::111122223333:role/x": "", "arn:aws:iam::444455556666:role/x": "444455556666"} {
		s := scope.Scope{Prefix: "a/", CommandTopic: "arn:aws:sns:eu-west-1:111122223333:a", Role: role}
		if got := s.Settle(resource.Place{Cloud: "aws"}).Account; got != want {
			t.Errorf("with the role %q the account is %q, want %q", role, got, want)
		}
	}
}

func TestADataSourceIsHeldToTheScopesRegions(t *testing.T) {
	s := scope.Scope{Prefix: "shop/", CommandTopic: "arn:aws:sns:us-east-1:111122223333:shop", Regions: []string{"eu-*"}}
	for l, allowed := range map[platform.LookUp]bool{
		{Source: "aws:ec2:getVpc", Region: "eu-west-1"}: true,
		{Source: "aws:ec2:getVpc", Region: "us-west-2"}: false,
		{Source: "aws:ec2:getVpc"}:                      false, // It would be made in the stack's region.
		{Source: "aws:iam:getRole"}:                     true,
	} {
		if err := s.CheckLookUp(l); (err == nil) != allowed || !allowed && !errors.Is(err, platform.ErrDenied) {
			t.Errorf("%v gave %v", l, err)
		}
		if scope.Closed("shop/", "it is gone").CheckLookUp(l) == nil {
			t.Errorf("a closed scope allows %v", l)
		}
	}
}
