package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/config"

	"prism/remote"
	"prism/web"
)

// upstreamFlags says where history comes from.
type upstreamFlags struct {
	// url is nil when the flag is not given.
	url        *url.URL
	configFile string
	client     remote.Options
}

func addUpstreamFlags(command *kingpin.CmdClause) *upstreamFlags {
	f := &upstreamFlags{}
	command.Flag("upstream.url", "Address of Prometheus, or of a store with its query API, without /api/v1.").
		PlaceHolder("URL").SetValue(secretURL{"upstream.url", func(u *url.URL) { f.url = u }})
	command.Flag("upstream.config.file", "TLS, credentials and headers for the upstream, in Prometheus's HTTP client format.").
		PlaceHolder("FILE").StringVar(&f.configFile)
	command.Flag("upstream.history", "How a selector's history is read: auto, remote-read or query.").
		Default(string(remote.ModeAuto)).EnumVar((*string)(&f.client.Mode), remote.Modes...)
	durationLimit(command.Flag("upstream.timeout", "Longest wait for one read from the upstream."),
		&f.client.Timeout, remote.DefaultTimeout)
	countLimit(command.Flag("upstream.max-series", "Most series that one selector or expression may read."),
		&f.client.MaxSeries, remote.DefaultMaxSeries)
	countLimit(command.Flag("upstream.max-samples", "Most samples that one selector or expression may read."),
		&f.client.MaxSamples, remote.DefaultMaxSamples)
	sizeLimit(command.Flag("upstream.max-response-size", "Largest reply to a read, after decompression."),
		&f.client.MaxResponseBytes, remote.DefaultMaxResponseBytes)
	return f
}

// open returns a client that reads with prism's own credentials.
func (f *upstreamFlags) open() (*remote.Client, error) {
	upstream, err := f.connect()
	if err != nil {
		return nil, err
	}
	opts := f.client
	opts.URL, opts.Transport = upstream.URL, upstream.Transport
	return remote.New(opts)
}

// connect builds the transports. The URL that it returns holds no password.
func (f *upstreamFlags) connect() (web.Upstream, error) {
	if f.url == nil {
		return web.Upstream{}, errors.New("--upstream.url is missing; give the address of Prometheus, such as http://localhost:9090")
	}
	address, own, err := httpClientConfig(f.url, f.configFile)
	if err != nil {
		return web.Upstream{}, fmt.Errorf("--upstream.config.file: %w", err)
	}
	bare := config.HTTPClientConfig{
		EnableHTTP2: own.EnableHTTP2, ProxyConfig: own.ProxyConfig,
		TLSConfig: own.TLSConfig,
	}
	// A client certificate is a credential too.
	bare.TLSConfig.Cert, bare.TLSConfig.CertFile, bare.TLSConfig.Key, bare.TLSConfig.KeyFile = "", "", "", ""

	upstream := web.Upstream{URL: address}
	if upstream.Transport, err = config.NewRoundTripperFromConfig(own, "upstream"); err != nil {
		return web.Upstream{}, fmt.Errorf("--upstream.config.file: %w", err)
	}
	if own.HTTPHeaders != nil {
		upstream.Transport = overridingTransport{own.HTTPHeaders, upstream.Transport}
	}
	upstream.BareTransport, err = config.NewRoundTripperFromConfig(bare, "upstream")
	return upstream, err
}

// identity is a digest of the upstream's address and prism's own credentials. It keeps apart, in one
// Valkey, prisms that reach the same address as different tenants.
func (f *upstreamFlags) identity() (string, error) {
	_, own, err := httpClientConfig(f.url, f.configFile)
	if err != nil {
		return "", err
	}
	files := []string{f.configFile, own.TLSConfig.CertFile}
	if own.Authorization != nil {
		files = append(files, own.Authorization.CredentialsFile)
	}
	if own.BasicAuth != nil {
		files = append(files, own.BasicAuth.UsernameFile, own.BasicAuth.PasswordFile)
	}
	if own.OAuth2 != nil {
		files = append(files, own.OAuth2.ClientSecretFile)
	}
	if own.HTTPHeaders != nil {
		for _, name := range slices.Sorted(maps.Keys(own.HTTPHeaders.Headers)) {
			files = append(files, own.HTTPHeaders.Headers[name].Files...)
		}
	}
	texts := []string{f.url.String()}
	for _, file := range files {
		if file == "" {
			continue
		}
		text, err := os.ReadFile(file)
		if err != nil {
			return "", fmt.Errorf("--upstream.config.file: %w", err)
		}
		texts = append(texts, string(text))
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", texts))), nil
}

// httpClientConfig loads a client's settings, if there is a file, and moves any password in the
// address into them, where no log or message shows it.
func httpClientConfig(address *url.URL, file string) (*url.URL, config.HTTPClientConfig, error) {
	settings := config.DefaultHTTPClientConfig
	if file != "" {
		loaded, _, err := config.LoadHTTPConfigFile(file)
		if err != nil {
			return nil, settings, err
		}
		settings = *loaded
	}
	public := *address
	if address.User != nil {
		password, _ := address.User.Password()
		settings.BasicAuth = &config.BasicAuth{Username: address.User.Username(), Password: config.Secret(password)}
		public.User = nil
	}
	return &public, settings, settings.Validate()
}

// overridingTransport drops a caller's values for the configured headers, which the library only
// appends to. A caller could otherwise pick its own tenant under prism's credentials.
type overridingTransport struct {
	configured *config.Headers
	next       http.RoundTripper
}

func (t overridingTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	for name := range t.configured.Headers {
		r.Header.Del(name)
	}
	return t.next.RoundTrip(r)
}

// secretURL is a flag's value that is an http or https address. Its errors never quote the
// address, which may hold a password.
type secretURL struct {
	flag string
	set  func(*url.URL)
}

func (secretURL) String() string { return "" }

func (s secretURL) Set(text string) error {
	address, err := url.Parse(text)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return fmt.Errorf("--%s must be an http or https address, such as http://localhost:9090", s.flag)
	}
	s.set(address)
	return nil
}
