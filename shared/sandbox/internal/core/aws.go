package core

import "regexp"

var credentialScope = regexp.MustCompile(`^AWS4-HMAC-SHA256 Credential=[^ ,]+/\d{8}/([^/]+)/[^/]+/aws4_request`)

// AWSRegion returns the region that a request was signed for. The signature is not checked.
func (r *Request) AWSRegion() (string, bool) {
	match := credentialScope.FindStringSubmatch(r.Header.Get("Authorization"))
	if match == nil {
		return "", false
	}
	return match[1], true
}
