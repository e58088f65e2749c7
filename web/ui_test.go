package web

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestUIIsServedUnderAnyPrefix(t *testing.T) {
	for _, prefix := range []string{"", "/prism", "/a/b"} {
		prism := proxyTo(t, http.NotFoundHandler(), func(o *Options) { o.RoutePrefix = prefix })
		moved := prism.get(prefix + "/prism?query=x")
		require.Equal(t, []any{http.StatusFound, "prism/?query=x"}, []any{moved.status, moved.header.Get("Location")})
		for _, name := range uiPages {
			page := prism.get(prefix + "/prism/" + name)
			require.Contains(t, page.body, `src="app.js"`)
			require.Contains(t, page.header.Get("Content-Security-Policy"), "default-src 'none'; script-src 'self';")
			require.NotContains(t, page.header.Get("Content-Security-Policy"), "unsafe")
		}
	}
}

func TestUIFilesAreCompressedAndRevalidated(t *testing.T) {
	prism := proxyTo(t, http.NotFoundHandler())
	script := prism.get("/prism/app.js", "Accept-Encoding", "gzip")
	require.Contains(t, script.header.Get("Content-Type"), "javascript")
	require.Equal(t, "gzip", script.header.Get("Content-Encoding"))
	require.Less(t, len(script.body), 300<<10)

	tag := script.header.Get("ETag")
	require.Equal(t, http.StatusNotModified, prism.get("/prism/app.js", "If-None-Match", tag).status)
	require.Equal(t, http.StatusOK, prism.get("/prism/app.css", "If-None-Match", tag).status)
	require.Equal(t, http.StatusMethodNotAllowed, prism.send(http.MethodPost, "/prism/", "").status)
	for _, path := range []string{"/prism/missing", "/prism/why/", "/prism/../package.json", "/prism/api/v1/missing"} {
		require.Equal(t, http.StatusNotFound, prism.get(path).status, path)
	}
}
