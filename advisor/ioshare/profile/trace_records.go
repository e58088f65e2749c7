package profile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/buger/jsonparser"
)

const maxLineBytes = 16 << 20

// scalar is a JSON number or string, as text. DFTracer's versions differ in which they write,
// and its hashes do not fit a float.
type scalar string

// amount reads a time or a count. It is not ok if that is absent, negative or absurdly large.
func (s scalar) amount() (value float64, ok bool) {
	if s == "" {
		return 0, false
	}
	value, err := strconv.ParseFloat(string(s), 64)
	if err == nil && value >= 0 && value <= math.MaxInt64 {
		return value, true
	}
	return 0, false
}

// record is a line of a trace.
type record struct {
	Name, Category, Phase, Process, Thread, Start, Duration scalar
	Args                                                    recordArgs
}

type recordArgs struct {
	Host, HostHash, File, FileHash, Returned, Name, Value scalar
	// An aggregate's figures.
	Calls, Duration, DurationSum, ReturnedSum scalar
	TimeUnit                                  scalar
}

func (r *record) field(key []byte) *scalar {
	switch string(key) {
	case "name":
		return &r.Name
	case "cat":
		return &r.Category
	case "ph":
		return &r.Phase
	case "pid":
		return &r.Process
	case "tid":
		return &r.Thread
	case "ts":
		return &r.Start
	case "dur":
		return &r.Duration
	}
	return nil
}

func (a *recordArgs) field(key []byte) *scalar {
	switch string(key) {
	case "hostname":
		return &a.Host
	case "hhash":
		return &a.HostHash
	case "fname":
		return &a.File
	case "fhash":
		return &a.FileHash
	case "ret":
		return &a.Returned
	case "name":
		return &a.Name
	case "value":
		return &a.Value
	case "dft_cnt":
		return &a.Calls
	case "dur":
		return &a.Duration
	case "dur_sum":
		return &a.DurationSum
	case "ret_sum":
		return &a.ReturnedSum
	}
	return nil
}

// parse picks the fields out without reflection, since traces run to gigabytes.
func (r *record) parse(line []byte) error {
	*r = record{}
	return jsonparser.ObjectEach(line, func(key, value []byte, kind jsonparser.ValueType, _ int) error {
		if kind == jsonparser.Object && string(key) == "args" {
			return jsonparser.ObjectEach(value, r.Args.parseMember)
		}
		return r.field(key).set(value, kind)
	})
}

func (a *recordArgs) parseMember(key, value []byte, kind jsonparser.ValueType, _ int) error {
	if string(key) == "cfg" {
		unit, _ := jsonparser.GetString(value, "time_metric") // Without one, times are microseconds.
		a.TimeUnit = scalar(unit)
	}
	return a.field(key).set(value, kind)
}

// set does nothing to a nil scalar, which stands for a field that is not needed.
func (s *scalar) set(value []byte, kind jsonparser.ValueType) (err error) {
	if s == nil || kind != jsonparser.String && kind != jsonparser.Number {
		return nil
	}
	value, err = jsonparser.Unescape(value, nil)
	*s = scalar(value)
	return err
}

// decompressed unwraps gzip, which DFTracer and Score-P both apply or not under the same name.
func decompressed(src io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(src, 1<<16)
	if magic, _ := buffered.Peek(2); string(magic) != "\x1f\x8b" {
		return buffered, nil
	}
	return gzip.NewReader(buffered)
}

// scanRecords hands over each record. A killed process leaves its last line, or its gzip stream,
// unfinished: that is reported as cut, while damage anywhere else is an error.
func scanRecords(src io.Reader, handle func(*record) error) (cut bool, err error) {
	text, err := decompressed(src)
	if err != nil {
		return false, fmt.Errorf("damaged gzip header: %w", err)
	}
	lines := bufio.NewScanner(text)
	lines.Buffer(make([]byte, 1<<16), maxLineBytes)
	var unreadable error
	var r record
	number, read := 0, 0
	for lines.Scan() {
		number++
		line := bytes.Trim(lines.Bytes(), " \t\r,[]\x00")
		if len(line) == 0 {
			continue
		}
		if unreadable != nil {
			return false, unreadable
		}
		if err := r.parse(line); err != nil {
			unreadable = fmt.Errorf("line %d is not a JSON object: %w", number, err)
			continue
		}
		if err := handle(&r); err != nil {
			return false, fmt.Errorf("line %d: %w", number, err)
		}
		read++
	}
	err = lines.Err()
	cut = errors.Is(err, io.ErrUnexpectedEOF) || unreadable != nil
	switch {
	case errors.Is(err, bufio.ErrTooLong):
		return false, fmt.Errorf("line %d is longer than %d MiB", number+1, maxLineBytes>>20)
	case err != nil && !errors.Is(err, io.ErrUnexpectedEOF):
		return false, fmt.Errorf("unreadable after line %d: %w", number, err)
	case read == 0 && unreadable != nil:
		return false, unreadable
	}
	return cut, nil
}
