package caller

import (
	"path"
	"slices"
	"strings"
)

// Patterns match the names of headers in any letter case, with wildcards as in X-Trace-*.
type Patterns []string

// Match reports whether any pattern matches. A malformed one matches nothing.
func (p Patterns) Match(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(p, func(pattern string) bool {
		matched, _ := path.Match(strings.ToLower(pattern), name)
		return matched
	})
}

// A header in none of these lists could name a tenant, and is treated as if it did.
var (
	// transferHeaders describe one connection or one body, so prism's reads have their own.
	transferHeaders = Patterns{
		"accept", "accept-encoding", "connection", "content-*", "expect", "http2-settings", "if-*", "keep-alive", "proxy-authorization",
		"proxy-connection", "range", "te", "trailer", "transfer-encoding", "upgrade", "x-prism-read", "x-prometheus-remote-read-version",
	}
	// requestHeaders label one request of a caller, and differ from its next: a trace, a panel, a rule.
	requestHeaders = slices.Concat(
		Patterns{ // Browsers
			"accept-*", "access-control-request-*", "cache-control", "dnt", "last-event-id", "pragma", "priority", "purpose", "referer",
			"save-data", "sec-*", "upgrade-insecure-requests", "x-requested-with",
		},
		Patterns{ // Grafana and Prometheus
			"fromalert", "x-cache-skip", "x-dashboard-*", "x-grafana-from-expr", "x-grafana-referer", "x-grafana-request-id",
			"x-grafana-signed-request-id", "x-panel-*", "x-plugin-id", "x-prometheus-scrape-timeout-seconds", "x-query-group-id", "x-rule-*",
		},
		Patterns{ // Tracing
			"b3", "baggage", "elastic-apm-traceparent", "grpc-trace-bin", "newrelic", "request-context", "request-id", "sentry-trace",
			"traceparent", "tracestate", "uber-trace-id", "x-amzn-trace-id", "x-b3-*", "x-cloud-trace-context", "x-correlation-id",
			"x-datadog-*", "x-ot-span-context",
		},
		Patterns{ // Proxies
			"cf-ray", "cf-request-id", "x-amz-cf-id", "x-appgw-trace-id", "x-azure-ref", "x-client-port", "x-envoy-attempt-count",
			"x-envoy-decorator-operation", "x-envoy-expected-rq-timeout-ms", "x-envoy-original-path", "x-forwarded-method",
			"x-forwarded-path", "x-forwarded-uri", "x-kong-request-id", "x-original-method", "x-original-uri", "x-original-url",
			"x-replaced-path", "x-request-id", "x-request-start", "x-varnish",
		},
	)
	// clientHeaders say who is asking and from where. Browsers, Grafana and proxies add them unasked.
	// X-Forwarded-* and Cf-* are listed one by one: sign-in proxies use others of these names for a
	// user or a group, which a gateway may take for the tenant.
	clientHeaders = Patterns{
		"cdn-loop", "cf-connecting-*", "cf-device-type", "cf-ew-via", "cf-ip*", "cf-metro-code", "cf-postal-code", "cf-pseudo-ipv4",
		"cf-region", "cf-region-code", "cf-timezone", "cf-visitor", "cf-warp-tag-id", "cf-worker", "cloudfront-*", "cookie",
		"fastly-client-ip", "forwarded", "l5d-*", "origin", "true-client-ip", "user-agent", "via", "x-azure-clientip", "x-azure-fdid",
		"x-azure-requestchain", "x-azure-socketip", "x-client-ip", "x-datasource-uid", "x-envoy-*",
		"x-forwarded-client-cert", "x-forwarded-for", "x-forwarded-host", "x-forwarded-port", "x-forwarded-prefix", "x-forwarded-proto",
		"x-forwarded-protocol", "x-forwarded-scheme", "x-forwarded-server", "x-forwarded-ssl", "x-forwarded-tls-client-cert*",
		"x-grafana-*", "x-original-forwarded-for", "x-original-forwarded-host", "x-original-host", "x-real-ip", "x-scheme",
	}
)
