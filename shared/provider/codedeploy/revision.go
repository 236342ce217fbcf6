package codedeploy

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/codedeploy"
	"github.com/aws/aws-sdk-go-v2/service/codedeploy/types"
)

// completeRevision fills in what follows from the location.
func completeRevision(r *types.RevisionLocation) {
	switch {
	case r.S3Location != nil:
		r.RevisionType = types.RevisionLocationTypeS3
	case r.GitHubLocation != nil:
		r.RevisionType = types.RevisionLocationTypeGitHub
	case r.AppSpecContent != nil:
		r.RevisionType = types.RevisionLocationTypeAppSpecContent
		r.AppSpecContent.Sha256 = new(hashOf(orZero(r.AppSpecContent.Content)))
	}
}

func hashOf(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

// revisionKey is equal for two locations of the same revision.
type revisionKey struct {
	bucket, key, version, eTag string
	bundleType                 types.BundleType
	repository, commit         string
	appSpecHash                string
}

func keyOf(location *types.RevisionLocation) revisionKey {
	r := orZero(location)
	s3, gitHub, appSpec := orZero(r.S3Location), orZero(r.GitHubLocation), orZero(r.AppSpecContent)
	key := revisionKey{
		bucket: orZero(s3.Bucket), key: orZero(s3.Key), version: orZero(s3.Version), eTag: strings.Trim(orZero(s3.ETag), `"`), bundleType: s3.BundleType,
		repository: orZero(gitHub.Repository), commit: orZero(gitHub.CommitId), appSpecHash: orZero(appSpec.Sha256),
	}
	if content := orZero(appSpec.Content); content != "" {
		key.appSpecHash = hashOf(content)
	}
	return key
}

// withContent fetches the text of an AppSpec that a deployment gives by its hash alone.
func (g liveGroup) withContent(ctx context.Context, r *types.RevisionLocation) (*types.RevisionLocation, error) {
	if appSpec := orZero(r).AppSpecContent; appSpec == nil || orZero(appSpec.Content) != "" {
		return r, nil
	}
	out, err := g.GetApplicationRevision(ctx, &sdk.GetApplicationRevisionInput{ApplicationName: &g.app, Revision: r})
	return orZero(out).Revision, err
}
