package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/spf13/cobra"

	"github.com/specdrop/specdrop/shared/cli/importer"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/platform/aws"
	"github.com/specdrop/specdrop/shared/provider"
	"github.com/specdrop/specdrop/shared/provider/awsapi"
	"github.com/specdrop/specdrop/shared/resource"
)

// importPatience allows for a search of a large account.
const importPatience = 10 * time.Minute

// importFlags are the flags of one import.
type importFlags struct {
	places, tags    []string
	related, asJSON bool
	out             string
}

func (a *app) importCommand() *cobra.Command {
	var flags importFlags
	cmd := &cobra.Command{
		Use:   "import {TYPE ID [--related] | [TYPE] --tag KEY=VALUE}",
		Short: "Print a spec that adopts live objects as they are",
		Long: "Print a spec that adopts live objects as they are.\n\n" +
			"It reads them with your own cloud credentials, or from the sandbox of --dir.\nIt needs no stack, and changes nothing in any cloud.",
		Example: "  specdrop import aws-native:autoscaling:AutoScalingGroup web --related --out specs/web.yaml\n" +
			"  specdrop import --tag service=shop --at region=eu-west-1\n" +
			"  specdrop import spotinst:aws:Elastigroup sig-1a2b3c4d --at region=eu-west-1\n" +
			"  specdrop import aws:codedeploy:DeploymentGroup web --at appName=shop",
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(flags.tags) == 0:
				return cobra.ExactArgs(2)(cmd, args)
			case len(args) > 1:
				return usageError("--tag takes the place of an ID: give one or the other")
			}
			return nil
		},
		ValidArgsFunction: completeType,
		RunE: func(cmd *cobra.Command, args []string) error {
			selectIn, err := flags.selector(args)
			if err != nil {
				return err
			}
			ctx, cancel := context.WithTimeout(cmd.Context(), importPatience)
			defer cancel()
			run := func(catalog *resource.Catalog) error {
				selected, err := selectIn(ctx, catalog)
				if _, usage := errors.AsType[*importer.UsageError](err); usage {
					return usageError("%w", err)
				}
				if err != nil {
					return err
				}
				return flags.deliver(selected, a.out, a.err)
			}
			if a.dir == "" {
				return run(provider.FromEnv(a.Getenv, ownSecrets{}).Catalog())
			}
			return a.with(ctx, func(s *site) error { return run(a.importCatalog(s)) })
		},
	}
	cmd.Flags().StringArrayVar(&flags.places, "at", nil, "where the object lives, as `NAME=VALUE`: region, account (Spot), project (Google), or a property such as appName")
	cmd.Flags().BoolVar(&flags.related, "related", false, "add what belongs with the object, joined by references")
	cmd.Flags().StringArrayVar(&flags.tags, "tag", nil, "import what has the tag or label `KEY=VALUE`, and what belongs with it. If repeated, all must match")
	cmd.Flags().StringVar(&flags.out, "out", "", "write the spec to a new `FILE`, and its user data and templates under the files/ beside it")
	cmd.Flags().BoolVar(&flags.asJSON, "json", false, "print the spec as JSON, and its comments on standard error")
	return cmd
}

type objectSelector func(context.Context, *resource.Catalog) (importer.Selection, error)

// selector checks the flags, before any call.
func (f importFlags) selector(args []string) (objectSelector, error) {
	at, err := parseAt(f.places)
	if err != nil {
		return nil, err
	}
	tags, err := parseTags(f.tags)
	if err = cmp.Or(err, f.checkOut()); err != nil {
		return nil, err
	}
	return func(ctx context.Context, catalog *resource.Catalog) (_ importer.Selection, err error) {
		var kind resource.Kind
		if len(args) > 0 {
			kind, err = kindNamed(catalog, args[0])
		}
		switch {
		case err != nil:
			return importer.Selection{}, err
		case len(tags) > 0:
			return importer.Tagged(ctx, catalog, kind, tags, at)
		case f.related:
			return importer.Related(ctx, catalog, kind, args[1], at)
		}
		return importer.One(ctx, kind, args[1], at)
	}, nil
}

// importCatalog looks in the user's own region in the sandbox too. The worker's default there stays
// the same whatever the settings say, as another would move the objects that it has made.
func (a *app) importCatalog(s *site) *resource.Catalog {
	region := cmp.Or(a.Getenv("AWS_REGION"), a.Getenv("AWS_DEFAULT_REGION"))
	if s.sandbox == nil || region == "" {
		return s.Catalog
	}
	clouds := provider.Simulated(s.sandbox.Client())
	simulated := clouds.AWS
	clouds.AWS = func(ctx context.Context) (awssdk.Config, error) {
		config, err := simulated(ctx)
		config.Region = region
		return config, err
	}
	return clouds.Catalog()
}

func parseAt(places []string) (importer.At, error) {
	at := importer.At{}
	for _, place := range places {
		name, value, _ := strings.Cut(place, "=")
		switch {
		case value == "":
			return nil, usageError("--at takes NAME=VALUE, such as region=eu-west-1, and not %q", place)
		case at[name] != "":
			return nil, usageError("--at gives %q twice", name)
		}
		at[name] = value
	}
	return at, nil
}

func parseTags(given []string) (resource.Tags, error) {
	tags := resource.Tags{}
	for _, tag := range given {
		key, value, paired := strings.Cut(tag, "=")
		if key == "" || !paired {
			return nil, usageError("--tag takes KEY=VALUE, such as service=shop, and not %q", tag)
		}
		if _, twice := tags[key]; twice {
			return nil, usageError("--tag gives %q twice", key)
		}
		tags[key] = value
	}
	return tags, nil
}

// ownSecrets is Secrets Manager, under the user's AWS settings. Those are not needed until a secret is.
type ownSecrets struct{}

func (ownSecrets) Get(ctx context.Context, id string) (platform.Secret, error) {
	cfg, err := awsapi.LoadConfig(ctx)
	if err != nil {
		return platform.Secret{}, err
	}
	return aws.NewSecrets(cfg).Get(ctx, id)
}
