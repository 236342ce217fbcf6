package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"strconv"
	"time"

	"github.com/fatih/color"
	"github.com/spf13/cobra"

	"github.com/specdrop/specdrop/shared/cli/estate"
	"github.com/specdrop/specdrop/shared/cli/ui"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform/aws"
	"github.com/specdrop/specdrop/shared/status"
)

// An open page has the statuses read this often. A bucket's listings cost money, and a folder's do not.
const (
	folderInterval = time.Second
	bucketInterval = 5 * time.Second
)

func newUICommand(a *app) *cobra.Command {
	var port uint16
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Serve a read-only page of all specs and pipelines, on this machine",
		Long: "Serve a read-only page of all specs and pipelines, until Ctrl-C.\n\n" +
			"It listens on 127.0.0.1, and answers only under the address that it prints.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withReadOnly(cmd.Context(), func(s *site) error {
				options, err := pageOptions(a, s)
				if err != nil {
					return err
				}
				return servePage(cmd.Context(), a.out, port, options)
			})
		},
	}
	cmd.Flags().Uint16Var(&port, "port", 0, "listen on this `port` instead of any free one")
	return cmd
}

func pageOptions(a *app, s *site) (ui.Options, error) {
	options := ui.Options{Token: rand.Text(), Statuses: estate.NewReader(s.Platform.Bucket, s.prefix).Read, History: s.History}
	if s.folder == nil {
		settings := aws.SettingsFromEnv(a.Getenv)
		options.Source, options.Interval, options.Wording = "s3://"+settings.Bucket+"/"+layout.Specs+s.prefix, bucketInterval, pageWording{}
		return options, settings.Require(aws.EnvBucket)
	}
	dir, err := filepath.Abs(a.dir) // A copied command may be pasted in any folder.
	options.Source, options.Interval, options.Wording = dir, folderInterval, pageWording{dir}
	return options, err
}

func servePage(ctx context.Context, out *printer, port uint16, options ui.Options) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(port))))
	if err != nil {
		return fmt.Errorf("%w: choose another --port, or leave it out", err)
	}
	out.printf("Open http://%s/%s/", listener.Addr(), options.Token)
	out.printf("It shows %s. Press Ctrl-C to stop.", options.Source)
	server := &http.Server{Handler: ui.New(options), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// pageWording gives the page what the terminal would print.
type pageWording struct{ dir string }

func (w pageWording) CommandLine(step status.Step) string { return stepLine(w.dir, step) }

func (pageWording) Diff(change status.PropertyChange) []ui.Line {
	return pageLines(propertyDiff(change))
}

func (pageWording) Week(s status.Status, now time.Time) ui.Week {
	coming := weekOf(s, now)
	week := ui.Week{End: coming.end, Capacities: map[string][]ui.Capacity{}, Notes: coming.days.headlines(coming.end)}
	for key, sizes := range coming.Sizes {
		for _, size := range sizes {
			week.Capacities[key] = append(week.Capacities[key], ui.Capacity{From: size.Time, Instances: capacityOf(size)})
		}
	}
	for _, row := range coming.runRows() {
		week.Runs = append(week.Runs, pageLines(row))
	}
	return week
}

var pageTones = map[color.Attribute]ui.Tone{color.FgRed: ui.Bad, color.FgYellow: ui.Warn, color.FgGreen: ui.Good, color.Faint: ui.Quiet}

func pageLines(rows []styled) []ui.Line {
	lines := make([]ui.Line, len(rows))
	for i, row := range rows {
		for _, part := range row {
			lines[i] = append(lines[i], ui.Span{Tone: pageTones[part.style], Text: part.text})
		}
	}
	return lines
}
