package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"sync"

	"github.com/golang/snappy"
	"github.com/prometheus/prometheus/prompb"
	"github.com/prometheus/prometheus/storage"
	"github.com/prometheus/prometheus/storage/remote"
	"github.com/prometheus/prometheus/tsdb/chunkenc"

	"prism/internal/caller"
	"prism/internal/limits"
	"prism/promql"
)

const (
	maxFrameBytes = 1 << 20
	// maxReadQueries is far above the one query that Prometheus puts in a request.
	maxReadQueries = 16
	// sampleBytes is a sample of an unstreamed reply: as a struct, encoded, and compressed.
	sampleBytes = 100
)

var framePool sync.Pool

// read is the remote-read server, through which a stock Prometheus uses the selector spelling.
func (s *server) read(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get(caller.ReadHeader) != "" || r.UserAgent() == caller.UserAgent {
		// Another prism wants raw series, which this endpoint would say do not exist. It can query for them.
		http.Error(w, "prism's remote read serves only forecasts", http.StatusBadRequest)
		return
	}
	req, responseType, err := s.decodeRead(w, r)
	ctx, refusal := s.identify(r)
	var sets []storage.SeriesSet
	if err = cmp.Or(refusal, err); err == nil {
		sets, err = s.answerRead(ctx, req.Queries)
	}
	var samples *prompb.ReadResponse
	if err == nil && responseType == prompb.ReadRequest_SAMPLES {
		samples, err = collectSamples(r.Context(), sets)
	}
	if err != nil {
		s.respondPlainError(w, r, err)
		return
	}
	if samples == nil {
		err = writeChunks(w, sets)
	} else {
		err = writeSamples(w, samples)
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
	// Its matchers are a query's text in another form.
	length, _ := snappy.DecodedLen(body) // Decoding reports a malformed body.
	if err := s.Engine.Limits().CheckLength(length); err != nil {
		return nil, 0, badData(err)
	}
	message, err := snappy.Decode(nil, body)
	if err := limits.Take(r.Context(), promql.ParseBytes(string(message))); err != nil {
		return nil, 0, err
	}
	req := &prompb.ReadRequest{}
	if err := cmp.Or(err, req.Unmarshal(message)); err != nil {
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
	leave, err := s.gate.enter(ctx, partyOf(ctx))
	if err != nil {
		return nil, err
	}
	defer leave()
	hints := storage.SelectHints{
		Start: query.StartTimestampMs, End: query.EndTimestampMs,
		Step: query.Hints.GetStepMs(), Range: query.Hints.GetRangeMs(), Func: query.Hints.GetFunc(),
	}
	return s.Engine.Read(ctx, s.Live, hints, matchers)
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

// collectSamples makes the reply for a reader that cannot take a stream.
func collectSamples(ctx context.Context, sets []storage.SeriesSet) (*prompb.ReadResponse, error) {
	response := &prompb.ReadResponse{}
	for _, set := range sets {
		result := &prompb.QueryResult{}
		for set.Next() {
			series := &prompb.TimeSeries{Labels: prompb.FromLabels(set.At().Labels(), nil)}
			for it := set.At().Iterator(nil); it.Next() == chunkenc.ValFloat; {
				timeMs, v := it.At()
				series.Samples = append(series.Samples, prompb.Sample{Timestamp: timeMs, Value: v})
			}
			if err := limits.Take(ctx, int64(cap(series.Samples))*sampleBytes); err != nil {
				return nil, err
			}
			result.Timeseries = append(result.Timeseries, series)
		}
		if err := set.Err(); err != nil {
			return nil, err
		}
		response.Results = append(response.Results, result)
	}
	return response, nil
}

func writeSamples(w http.ResponseWriter, response *prompb.ReadResponse) error {
	w.Header().Set("Content-Type", "application/x-protobuf")
	w.Header().Set("Content-Encoding", "snappy")
	return remote.EncodeReadResponse(response, w)
}
