package cli

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/specdrop/specdrop/shared/sandbox"
)

// endpointSettings are all that it takes to keep every fleet call away from a real cloud.
var endpointSettings = []string{
	"SPECDROP_SPOT_URL", "SPECDROP_GCP_URL", "AWS_ENDPOINT_URL_CODEDEPLOY", "AWS_ENDPOINT_URL_AUTO_SCALING",
	"AWS_ENDPOINT_URL_EC2", "AWS_ENDPOINT_URL_CLOUDWATCH", "AWS_ENDPOINT_URL_STS",
}

func (a *app) sandboxCommand() *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:   "sandbox",
		Short: "Serve the simulated clouds on one port",
		Long:  "Serve the simulated clouds on one port. They live in memory, or with --dir they are\nthe ones that `run --sandbox` keeps in that folder.",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return a.serveSandbox(cmd.Context(), address) },
	}
	cmd.Flags().StringVar(&address, "listen", "127.0.0.1:4599", "the `address` to listen on; without a host, loopback")
	return cmd
}

func (a *app) serveSandbox(ctx context.Context, address string) error {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return usageError("--listen takes HOST:PORT or :PORT: %v", err)
	}
	if host == "" { // It asks for no credentials, so other machines get in only if that is spelt out.
		host = "127.0.0.1"
	}
	var options sandbox.Options
	if a.dir != "" {
		if !a.sandboxed() {
			return usageError("%s has no simulated clouds: run it with --sandbox first, or leave out --dir", a.dir)
		}
		options.Dir = a.sandboxDir()
	}
	clouds, err := sandbox.New(options)
	if err != nil {
		return err
	}
	clouds.OnCall(a.printWrite)
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(host, port))
	if err != nil {
		return errors.Join(err, clouds.Close())
	}
	a.out.printf("The sandbox is listening on http://%s. To use it:", listener.Addr())
	for _, setting := range endpointSettings {
		a.out.printf("  export %s=http://%s", setting, listener.Addr())
	}
	server := &http.Server{Handler: clouds, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err = server.Serve(listener); errors.Is(err, http.ErrServerClosed) {
		err = nil
	}
	return errors.Join(err, clouds.Close())
}

func (a *app) printWrite(call sandbox.Call) {
	if call.Write {
		a.out.printf("  sandbox: %s %s (%d)", call.Service, call.Operation, call.Status)
	}
}
