package cli

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/spf13/cobra"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/internal/text"
)

const envActor = "SPECDROP_ACTOR"

// annotations are the values of --annotate.
type annotations []string

func (n *annotations) addFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar((*[]string)(n), "annotate", nil, "add `KEY=VALUE` to the history, such as a commit")
}

func (n *annotations) addTo(by *command.Attribution) error {
	for _, given := range *n {
		key, value, ok := strings.Cut(given, "=")
		if !ok {
			return usageError("--annotate takes KEY=VALUE, and %q has no =", given)
		}
		if by.Annotations == nil {
			by.Annotations = map[string]string{}
		}
		by.Annotations[key] = value
	}
	if err := by.CheckLimits(); err != nil {
		return usageError("%w", err)
	}
	return nil
}

// caller finds out who runs the command, once.
type caller struct {
	getenv func(string) string
	// account is nil for a folder.
	account *awssdk.Config
	name    string
}

// actor never fails, and gives up soon: the history's wish to know must not hold up a rollback.
func (c *caller) actor(ctx context.Context) string {
	const patience = 3 * time.Second
	if c.name = cmp.Or(c.name, c.getenv(envActor)); c.name == "" && c.account != nil {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		if identity, err := sts.NewFromConfig(*c.account).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{}); err == nil {
			c.name = awssdk.ToString(identity.Arn)
		}
		c.account = nil
	}
	printable := strings.Map(func(r rune) rune { // SNS would refuse the whole command for a control character.
		if unicode.IsPrint(r) {
			return r
		}
		return -1
	}, cmp.Or(c.name, c.getenv("USER"), c.getenv("USERNAME")))
	return text.Cut(strings.TrimSpace(printable), command.MaxActorBytes)
}

// attributionText reads as "by ana, commit=0a11c0de". It is empty if nothing is known.
func attributionText(by command.Attribution) string {
	var parts []string
	if by.Actor != "" {
		parts = append(parts, "by "+by.Actor)
	}
	for _, key := range slices.Sorted(maps.Keys(by.Annotations)) {
		parts = append(parts, key+"="+by.Annotations[key])
	}
	return strings.Join(parts, ", ")
}
