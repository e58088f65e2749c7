package web

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"

	"github.com/prometheus/prometheus/prompb"
	"github.com/prometheus/prometheus/storage"
	"github.com/prometheus/prometheus/storage/remote"

	"prism/internal/history"
	"prism/promql"
)

const (
	maxFrameBytes = 1 << 20
	// maxReadQueries is far above the one query that Prometheus puts in a request.
	maxReadQueries = 16
)

var framePool sync.Pool

// read is the remote-read server, through which a stock Prometheus uses the selector spelling.
func (s *server) read(w http.ResponseWriter, r *http.Request) {
	if r.UserAgent() == history.UserAgent {
		// Another prism wants raw series, which this endpoint would say do not exist. It can query for them.
		http.Error(w, "prism's remote read serves only forecasts", http.StatusNotImplemented)
		return
	}
	req, responseType, err := s.decodeRead(w, r)
	var sets []storage.SeriesSet
	if err == nil {
		sets, err = s.answerRead(s.onBehalfOf(r).Context(), req.Queries)
	}
	if err != nil {
		status, _ := s.account(r, err)
		http.Error(w, err.Error(), status)
		return
	}
	if responseType == prompb.ReadRequest_STREAMED_XOR_CHUNKS {
		err = writeChunks(w, sets)
	} else {
		err = writeSamples(w, sets)
	}
	if err != nil {
		// Only a cut connection tells the reader that what it got is not all.
		panic(http.ErrAbortHandler)
	}
}

func (s *server) decodeRead(w http.ResponseWriter, r *http.Request) (*prompb.ReadRequest, prompb.ReadRequest_ResponseType, error) {
	body, err := s.readBody(w, r)
	if err != nil {
		return nil, 0, err
	}
	req, err := remote.DecodeReadRequest(&http.Request{Body: io.NopCloser(bytes.NewReader(body))})
	if err != nil {
		return nil, 0, badData(fmt.Errorf("this is no remote-read request: %w", err))
	}
	if len(req.Queries) > maxReadQueries {
		return nil, 0, badData(fmt.Errorf("a read may hold %d queries, and this one has %d", maxReadQueries, len(req.Queries)))
	}
	responseType, err := remote.NegotiateResponseType(req.AcceptedResponseTypes)
	if err != nil {
		return nil, 0, badData(err)
	}
	return req, responseType, nil
}

func (s *server) answerRead(ctx context.Context, queries []*prompb.Query) ([]storage.SeriesSet, error) {
	sets := make([]storage.SeriesSet, len(queries))
	for i, query := range queries {
		var err error
		if sets[i], err = s.answerReadQuery(ctx, query); err != nil {
			return nil, err
		}
	}
	return sets, nil
}

func (s *server) answerReadQuery(ctx context.Context, query *prompb.Query) (storage.SeriesSet, error) {
	matchers, err := remote.FromLabelMatchers(query.Matchers)
	if err != nil {
		return nil, badData(err)
	}
	// This may be the upstream passing on prism's own read. It must neither recurse nor wait for
	// the turn that the first read holds.
	if !promql.IsForecastSelector(matchers) {
		return storage.EmptySeriesSet(), nil
	}
	if err := s.gate.enter(ctx); err != nil {
		return nil, err
	}
	defer s.gate.leave()
	hints := storage.SelectHints{
		Start: query.StartTimestampMs, End: query.EndTimestampMs,
		Step: query.Hints.GetStepMs(), Range: query.Hints.GetRangeMs(), Func: query.Hints.GetFunc(),
	}
	return s.Engine.Read(ctx, hints, matchers)
}

func writeChunks(w http.ResponseWriter, sets []storage.SeriesSet) error {
	w.Header().Set("Content-Type", "application/x-streamed-protobuf; proto=prometheus.ChunkedReadResponse")
	frames := remote.NewChunkedWriter(w, noFlush{})
	for i, set := range sets {
		if _, err := remote.StreamChunkedReadResponses(frames, int64(i), storage.NewSeriesSetToChunkSet(set), nil, maxFrameBytes, &framePool); err != nil {
			return err
		}
	}
	return nil
}

// noFlush lets small frames share packets. All of them are ready at once.
type noFlush struct{}

func (noFlush) Flush() {}

func writeSamples(w http.ResponseWriter, sets []storage.SeriesSet) error {
	response := &prompb.ReadResponse{}
	for _, set := range sets {
		result, _, err := remote.ToQueryResult(set, 0)
		if err != nil {
			return err
		}
		response.Results = append(response.Results, result)
	}
	w.Header().Set("Content-Type", "application/x-protobuf")
	w.Header().Set("Content-Encoding", "snappy")
	return remote.EncodeReadResponse(response, w)
}
