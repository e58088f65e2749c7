package seriesfile

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// BenchmarkRead reads about 100 MB in each layout, beside encoding/csv merely splitting it into cells.
func BenchmarkRead(b *testing.B) {
	const steps, wideSeries, longSeries = 8064, 1570, 330
	random := rand.New(rand.NewPCG(1, 1))
	wide, long := []byte("time"), []byte("time,host,value\n")
	for series := range wideSeries {
		wide = fmt.Appendf(wide, ",s%d", series)
	}
	for step := range steps {
		at := time.Unix(1_767_225_600+300*int64(step), 0).UTC().Format(time.RFC3339)
		wide = append(wide, "\n"+at...)
		for series := range wideSeries {
			wide = fmt.Appendf(wide, ",%.3f", 1000*random.Float64())
			if series < longSeries {
				long = fmt.Appendf(long, "%s,node-%d,%.3f\n", at, series, 1000*random.Float64())
			}
		}
	}
	for layout, text := range map[string][]byte{"wide": wide, "long": long} {
		b.Run(layout+"/series", func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				_, err := Read(bytes.NewReader(text), Options{})
				require.NoError(b, err)
			}
		})
		b.Run(layout+"/cells", func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				records := csv.NewReader(bytes.NewReader(text))
				records.ReuseRecord = true
				for _, err := records.Read(); err == nil; _, err = records.Read() {
				}
			}
		})
	}
}
