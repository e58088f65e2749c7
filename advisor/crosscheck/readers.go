package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"prism/advisor/ioshare/profile"
)

// figures has the shape of an entry of expected.json.
type figures = map[string]any

func checkReaders(folder string) error {
	text, err := os.ReadFile(filepath.Join(folder, "expected.json"))
	if err != nil {
		return err
	}
	var expected map[string]figures
	if err := json.Unmarshal(text, &expected); err != nil {
		return err
	}
	var failures error
	for _, name := range slices.Sorted(maps.Keys(expected)) {
		content, err := os.ReadFile(filepath.Join(folder, name))
		if err != nil {
			return err
		}
		read := map[string]func([]byte) (figures, error){".cubex": cubeFigures, ".json": dlioFigures}[filepath.Ext(name)]
		if read == nil {
			read = traceFigures
		}
		got, err := read(content)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		delete(expected[name], "run_id") // A cross-reference, which the file does not hold.
		count, err := agree(name, expected[name], got)
		fmt.Printf("%-28s %d figures agree\n", name, count)
		failures = errors.Join(failures, err)
	}
	return failures
}

// agree counts the expected values that were reproduced, to the decimals given.
func agree(path string, want, got any) (count int, failures error) {
	if members, isObject := want.(figures); isObject {
		found, _ := got.(figures)
		for name, member := range members {
			n, err := agree(path+": "+name, member, found[name])
			count, failures = count+n, errors.Join(failures, err)
		}
		return count, failures
	}
	if whole, isInt := got.(int); isInt {
		got = float64(whole)
	}
	wantNumber, wantsNumber := want.(float64)
	gotNumber, isNumber := got.(float64)
	if want == got || wantsNumber && isNumber && math.Abs(wantNumber-gotNumber) <= precision(path) {
		return 1, nil
	}
	return 0, fmt.Errorf("%s: got %v, expected %v", path, got, want)
}

func precision(path string) float64 {
	switch {
	case strings.HasSuffix(path, "io_share_pct"):
		return 1e-4
	case strings.Contains(path, "share"), strings.HasSuffix(path, "_pct"):
		return 1e-6
	}
	return 1e-8
}

func traceFigures(content []byte) (figures, error) {
	read := func(allCalls bool) (profile.TraceSummary, error) {
		trace := profile.Trace{AllCalls: allCalls}
		if err := trace.Add(bytes.NewReader(content)); err != nil {
			return profile.TraceSummary{}, err
		}
		return trace.Summary()
	}
	all, allErr := read(true)
	s, err := read(false)
	selection := func(s profile.TraceSummary) figures {
		var total profile.Calls
		for _, calls := range s.Calls {
			total.Count, total.Us = total.Count+calls.Count, total.Us+calls.Us
		}
		return figures{
			"events": total.Count, "threads": s.Threads, "sum_us": total.Us, "union_per_thread_summed_us": s.ThreadUnionUs,
			"union_per_process_us": s.UnionUs, "share_sum": total.Us / s.SpanUs, "share_union": s.Share(),
		}
	}
	byName := figures{}
	for name, calls := range all.Calls {
		byName[name] = figures{"events": calls.Count, "sum_us": calls.Us}
	}
	return figures{
		"records": s.Records, "timed_events": s.TimedEvents, "metadata_records": s.MetadataRecords, "processes": s.Processes,
		"first_ts_us": s.FirstUs, "last_end_us": s.LastUs, "span_us": s.SpanUs,
		"posix_all": selection(all), "posix_without_fork": selection(s), "by_name": byName,
		"compute_union_us": s.ComputeUs, "io_outside_compute_us": s.ExposedUs, "bytes_read": s.BytesRead, "bytes_written": s.BytesWritten,
	}, cmp.Or(allErr, err)
}

func cubeFigures(content []byte) (figures, error) {
	c, err := profile.ReadCube(bytes.NewReader(content), int64(len(content)))
	asFigures := func(seconds map[string]float64) figures {
		converted := figures{}
		for name, value := range seconds {
			converted[name] = value
		}
		return converted
	}
	return figures{
		"creator": c.Creator, "byte_order": strings.ToLower(strings.TrimSuffix(c.ByteOrder, "Endian")),
		"regions": c.Regions, "cnodes": c.CallPaths, "root_cnodes": c.Roots, "processes": c.Processes, "locations": c.Threads,
		"visits": c.Visits, "total_time_s": c.TotalSeconds, "io_regions_defined": c.IORegions,
		"io_time_s": c.IOSeconds, "io_share": c.IOSeconds / c.TotalSeconds, "mpi_share": c.ByParadigm["mpi"] / c.TotalSeconds,
		"exclusive_time_by_paradigm_s": asFigures(c.ByParadigm), "top_regions_exclusive_s": asFigures(c.ByRegion),
	}, err
}

func dlioFigures(content []byte) (figures, error) {
	d, err := profile.ReadDLIO(bytes.NewReader(content))
	return figures{
		"accelerators": d.Accelerators, "hosts": d.Hosts, "epochs": d.Epochs, "au_mean_pct": d.UtilisationPct, "io_share_pct": 100 * d.Share(),
	}, err
}
