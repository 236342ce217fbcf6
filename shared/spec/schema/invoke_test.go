package schema_test

import (
	"strings"
	"testing"
)

func TestTheSchemaKnowsEachLookUp(t *testing.T) {
	validate := specValidator(t)
	for call, culprit := range map[string]string{
		"function: 'aws:ec2:getAmi', arguments: {owners: [self], filters: [{name: name, values: ['${k}']}]}, return: id": "",
		"function: 'aws:index/getRegion:getRegion', arguments: {name: eu-west-1}, return: region":                        "",
		"function: 'aws:getCallerIdentity', return: accountId":                                                           "",
		"function: 'aws:ssm/getParameter:getParameter', arguments: {name: a, withDecryption: true}, return: value":       "",
		"function: 'std:index:file', arguments: {input: files/a}, return: result":                                        "",

		"function: 'aws:ec2:getAim', return: id":                               "function",
		"function: 'aws:ec2:getVpc', arguments: {deflt: true}, return: id":     "deflt",
		"function: 'aws:ec2:getVpc', return: vpcId":                            "return",
		"function: 'aws:iam:getRole', arguments: {}, return: id":               "name",
		"function: 'aws:ssm:getParameter', arguments: {nam: a}, return: value": "nam",
	} {
		invoke := "{fn::invoke: {" + call + "}}"
		inVariable := strings.Replace(fleet("properties: {image: '${found}'}"), "variables: {", "variables: {found: "+invoke+", ", 1)
		for _, text := range []string{fleet("properties: {image: " + invoke + "}"), inVariable} {
			if err := read(text); (err == nil) != (culprit == "") {
				t.Errorf("reading %s gave %v", call, err)
			}
			if err := validate(text); (err == nil) != (culprit == "") || err != nil && !strings.Contains(err.Error(), culprit) {
				t.Errorf("%s gave %v, want a word on %q", call, err, culprit)
			}
		}
	}
}
