package main

import (
	"net/url"

	"github.com/alecthomas/kingpin/v2"
)

// upstreamFlags says where history comes from.
type upstreamFlags struct {
	// url is nil when the flag is not given.
	url        *url.URL
	configFile string
	history    string
}

func addUpstreamFlags(command *kingpin.CmdClause) *upstreamFlags {
	f := &upstreamFlags{}
	command.Flag("upstream.url", "Address of Prometheus, or of a store with its query API.").
		PlaceHolder("URL").URLVar(&f.url)
	command.Flag("upstream.config.file", "TLS, credentials and headers for the upstream, in Prometheus's HTTP client format.").
		PlaceHolder("FILE").StringVar(&f.configFile)
	command.Flag("upstream.history", "How a selector's history is read: auto, remote-read or query.").
		Default("auto").EnumVar(&f.history, "auto", "remote-read", "query")
	return f
}
