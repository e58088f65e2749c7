package profile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
)

const maxLineBytes = 16 << 20

// scalar is a JSON number or string, as text. DFTracer's versions differ in which they write,
// and its hashes do not fit a float.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if data[0] == '"' && bytes.IndexByte(data, '\\') >= 0 {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = scalar(bytes.Trim(data, `"`))
	return nil
}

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
	Name     scalar     `json:"name"`
	Category scalar     `json:"cat"`
	Phase    scalar     `json:"ph"`
	Process  scalar     `json:"pid"`
	Thread   scalar     `json:"tid"`
	Start    scalar     `json:"ts"`
	Duration scalar     `json:"dur"`
	Args     recordArgs `json:"args"`
}

type recordArgs struct {
	Host        scalar `json:"hostname"`
	HostHash    scalar `json:"hhash"`
	File        scalar `json:"fname"`
	FileHash    scalar `json:"fhash"`
	Returned    scalar `json:"ret"`
	Name        scalar `json:"name"`
	Value       scalar `json:"value"`
	Calls       scalar `json:"dft_cnt"`
	Duration    scalar `json:"dur"`
	DurationSum scalar `json:"dur_sum"`
	ReturnedSum scalar `json:"ret_sum"`
	Config      struct {
		TimeUnit scalar `json:"time_metric"`
	} `json:"cfg"`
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
		r = record{}
		// A field of an unexpected type, such as a bare args, is left empty and the rest is read.
		var mistyped *json.UnmarshalTypeError
		if err := json.Unmarshal(line, &r); err != nil && (!errors.As(err, &mistyped) || line[0] != '{') {
			unreadable = fmt.Errorf("line %d is not a JSON object: %w", number, err)
			continue
		}
		if err := handle(&r); err != nil {
			return false, fmt.Errorf("line %d: %w", number, err)
		}
		read++
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return false, fmt.Errorf("line %d is longer than %d MiB", number+1, maxLineBytes>>20)
	case err != nil && !errors.Is(err, io.ErrUnexpectedEOF):
		return false, fmt.Errorf("unreadable after line %d: %w", number, err)
	case read == 0 && unreadable != nil:
		return false, unreadable
	default:
		return err != nil || unreadable != nil, nil
	}
}
