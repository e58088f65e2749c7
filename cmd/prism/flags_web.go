package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/grafana/regexp"
	toolkit "github.com/prometheus/exporter-toolkit/web"
	"github.com/prometheus/exporter-toolkit/web/kingpinflag"
	"go.yaml.in/yaml/v3"
	"golang.org/x/sync/errgroup"

	"prism/internal/relay"
	"prism/web"
)

const (
	readHeaderTimeout = 30 * time.Second
	readTimeout       = 5 * time.Minute
)

// webFlags says where and how prism listens.
type webFlags struct {
	listen          *toolkit.FlagConfig
	externalURL     *url.URL
	corsOrigin      string
	shutdownTimeout time.Duration
	server          web.Options
}

func addWebFlags(command *kingpin.CmdClause) *webFlags {
	f := &webFlags{listen: kingpinflag.AddFlags(command, ":9097")}
	command.Flag("web.external-url", "Address under which people reach prism, for links in alerts and for redirects.").
		PlaceHolder("URL").SetValue(secretURL{"web.external-url", func(u *url.URL) { f.externalURL = u }})
	command.Flag("web.route-prefix", "Path that all endpoints are served under. The default is the path of --web.external-url.").
		PlaceHolder("PATH").StringVar(&f.server.RoutePrefix)
	command.Flag("web.cors.origin", "Regular expression for the web pages that may read prism's own answers. By default none may.").
		PlaceHolder("REGEX").StringVar(&f.corsOrigin)
	sizeLimit(command.Flag("web.max-body-size", "Largest body of a query."), &f.server.MaxBodyBytes, web.DefaultMaxBodyBytes)
	durationLimit(command.Flag("web.shutdown-timeout", "How long requests may take to finish after SIGTERM."), &f.shutdownTimeout, 25*time.Second)
	countLimit(command.Flag("query.max-concurrency", "Most queries that prism evaluates at once. Rules and plain queries do not count."),
		&f.server.MaxConcurrent, web.DefaultMaxConcurrent)
	countLimit(command.Flag("query.max-queued", "Most queries that may wait for their turn."), &f.server.MaxQueued, web.DefaultMaxQueued)
	return f
}

// options checks the flags, and returns the server's options as far as they give them.
func (f *webFlags) options() (web.Options, error) {
	opts := f.server
	if err := toolkit.Validate(*f.listen.WebConfigFile); err != nil {
		return opts, fmt.Errorf("--web.config.file: %w", err)
	}
	if f.externalURL != nil {
		opts.ExternalPath = path.Join("/", f.externalURL.Path)
	}
	opts.RoutePrefix = path.Join("/", cmp.Or(opts.RoutePrefix, opts.ExternalPath))
	if strings.ContainsAny(opts.RoutePrefix, "*{}") {
		return opts, errors.New("--web.route-prefix must be a plain path, such as /prism")
	}
	if f.corsOrigin != "" {
		var err error
		if opts.CORSOrigin, err = regexp.Compile("^(?:" + f.corsOrigin + ")$"); err != nil {
			return opts, fmt.Errorf("--web.cors.origin: %w", err)
		}
	}
	return opts, nil
}

// publicURL is --web.external-url or, as in Prometheus, a guess from the host's name.
func (f *webFlags) publicURL() *url.URL {
	if f.externalURL != nil {
		return f.externalURL
	}
	host, _ := os.Hostname()
	_, port, _ := net.SplitHostPort((*f.listen.WebListenAddresses)[0])
	return &url.URL{Scheme: "http", Host: net.JoinHostPort(cmp.Or(host, "localhost"), port), Path: path.Join("/", f.server.RoutePrefix)}
}

// serve answers requests until the context ends, and then lets those in progress finish.
func (f *webFlags) serve(ctx context.Context, opts web.Options, listening func(net.Addr)) error {
	logger, lane := opts.Logger, relay.NewLane()
	// The toolkit checks passwords and adds headers in a handler, which a lane would go around.
	if *f.listen.WebConfigFile == "" {
		opts.Lane = lane
	}
	server := &http.Server{
		Handler:           f.withoutOwnPassword(web.New(opts)),
		ReadHeaderTimeout: readHeaderTimeout,
		ReadTimeout:       readTimeout,
		ErrorLog:          slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
		BaseContext: func(listener net.Listener) context.Context {
			listening(listener.Addr())
			return context.Background()
		},
	}
	lane.Start(server)
	var running sync.WaitGroup
	defer running.Wait()
	failed := make(chan error, 1)
	running.Go(func() { failed <- toolkit.ListenAndServe(server, f.listen, logger) })
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
		logger.Info("Shutting down")
	}

	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), f.shutdownTimeout)
	defer cancel()
	var stopping errgroup.Group
	stopping.Go(func() error { return server.Shutdown(grace) })
	stopping.Go(func() error { return lane.Shutdown(grace) })
	if stopping.Wait() != nil {
		logger.Warn("Cutting off requests that outlasted --web.shutdown-timeout")
		_ = server.Close() // Its only error is that the listeners are closed already.
	}
	return err
}

// withoutOwnPassword keeps the passwords that prism itself checks from reaching the upstream.
func (f *webFlags) withoutOwnPassword(next http.Handler) http.Handler {
	file := *f.listen.WebConfigFile
	if file == "" {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, _, ok := r.BasicAuth(); ok && mayHaveUsers(file) {
			r.Header.Del("Authorization")
		}
		next.ServeHTTP(w, r)
	})
}

// mayHaveUsers reads the file anew each time, as the toolkit does, since it may change at any time.
func mayHaveUsers(webConfigFile string) bool {
	var settings struct {
		Users map[string]string `yaml:"basic_auth_users"`
	}
	text, err := os.ReadFile(webConfigFile)
	return err != nil || yaml.Unmarshal(text, &settings) != nil || len(settings.Users) > 0
}
