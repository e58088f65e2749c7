package catalogue

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"prism/advisor/internal/sheet"
	"prism/internal/seriesfile"
)

const maxInstances = 20_000

var dollarsPerHour = map[string]float64{
	"$": 1, "usd": 1, "$/h": 1, "$/hr": 1, "$/hour": 1, "usd/h": 1, "usd/hr": 1, "usd/hour": 1,
}

// The columns of a price list. The second name of each is SkyPilot's.
var (
	cloudField  = sheet.Named("cloud", "provider")
	nameField   = sheet.Needed("instance", "InstanceType", "instance_name", "name")
	gpuField    = sheet.Needed("gpu", "AcceleratorName", "gpu_type", "gpu_model", "accelerator")
	countField  = sheet.Needed("gpu_count", "AcceleratorCount", "gpus", "num_gpus")
	priceField  = sheet.Needed("usd_per_hour", "Price", "price_usd", "price_per_hour", "hourly_price").In(dollarsPerHour)
	regionField = sheet.Named("region")
	dateField   = sheet.Named("price_date", "date")
)

// listing is a row of a price list.
type listing struct {
	Instance
	gpuName string
	count   float64
}

// Read adds the instances of a price list, in prism's columns or SkyPilot's. Rows that name no cloud
// belong to the given one. An instance listed for several regions gets its lowest price.
func (c *Catalogue) Read(src io.Reader, cloud string) error {
	listings, err := readListings(src, cloud)
	if err != nil {
		return err
	}
	type identity struct {
		cloud, name, gpu string
		count            int
	}
	identify := func(i Instance) identity { return identity{i.Cloud, i.Name, i.GPU.Name, i.Count} }
	position := map[identity]int{}
	for at, instance := range c.Instances {
		position[identify(instance)] = at
	}
	resolver := resolver{gpus: c.GPUs, found: map[[2]string]GPU{}, skipped: map[string]map[string]bool{}}
	usable := 0
	for _, l := range attachHosts(listings) {
		instance, ok := resolver.resolve(l)
		if !ok {
			continue
		}
		usable++
		if at, listed := position[identify(instance)]; !listed {
			position[identify(instance)] = len(c.Instances)
			c.Instances = append(c.Instances, instance)
		} else if instance.USDPerHour < c.Instances[at].USDPerHour {
			c.Instances[at] = instance
		}
		if len(c.Instances) > maxInstances || len(resolver.found) > 5*maxInstances {
			return fmt.Errorf("more than %d different instances", maxInstances)
		}
	}
	notes := resolver.notes()
	if usable == 0 {
		return errors.New(strings.Join(append([]string{"no row is a priced instance with a known GPU."}, notes...), " "))
	}
	c.Notes = append(c.Notes, notes...)
	return nil
}

func readListings(src io.Reader, cloud string) ([]listing, error) {
	s, err := sheet.Open(src, cloudField, nameField, gpuField, countField, priceField, regionField, dateField)
	if err != nil {
		return nil, err
	}
	var listings []listing
	dates := map[string]string{"": ""}
	for s.Scan() {
		l := listing{gpuName: s.Text(gpuField), count: s.Or(countField, 0, 1e5, 0), Instance: Instance{
			Cloud:      sheet.Word(cmp.Or(s.Text(cloudField), cloud)),
			Name:       s.Text(nameField),
			Region:     s.Text(regionField),
			USDPerHour: s.Or(priceField, 0, 1e5, 0),
		}}
		written := s.Text(dateField)
		if _, parsed := dates[written]; !parsed {
			date, err := seriesfile.ParseTime(written, time.UTC)
			if err != nil {
				s.Fail(dateField, "%.40q is no date, or could be two; write it like 2026-01-31", written)
			}
			dates[written] = date.UTC().Format(time.DateOnly)
		}
		l.PriceDate = dates[written]
		listings = append(listings, l)
	}
	return listings, s.Err()
}

// resolver turns listings into instances, and remembers what it had to leave out.
type resolver struct {
	gpus    GPUs
	found   map[[2]string]GPU          // by GPU name and hint; the zero GPU if unknown
	skipped map[string]map[string]bool // names by cause
}

func (r *resolver) resolve(l listing) (Instance, bool) {
	if l.gpuName == "" {
		if l.count > 0 {
			r.skip("the GPU is not named", l.Name)
		}
		return Instance{}, false
	}
	key := [2]string{l.gpuName, l.Name + " " + usualForm(l)}
	gpu, looked := r.found[key]
	if !looked {
		gpu, _ = r.gpus.Find(key[0], key[1])
		r.found[key] = gpu
	}
	switch {
	case gpu.Name == "":
		r.skip("prism has no data sheet for the GPU (add one with --recommend.gpus)", l.gpuName)
	case l.Name == "":
		r.skip("no instance is named for the GPU", l.gpuName)
	case l.count != math.Trunc(l.count) || l.count < 1 || l.count > MaxGPUCount:
		r.skip(fmt.Sprintf("the GPU count is not a whole number from 1 to %d", MaxGPUCount), l.Name)
	case l.USDPerHour == 0:
		r.skip("there is no price", l.Name)
	default:
		l.GPU, l.Count = gpu, int(l.count)
		return l.Instance, true
	}
	return Instance{}, false
}

func (r *resolver) skip(cause, name string) {
	if r.skipped[cause] == nil {
		r.skipped[cause] = map[string]bool{}
	}
	r.skipped[cause][fmt.Sprintf("%.60s", name)] = true
}

func (r *resolver) notes() []string {
	const shown = 8
	var notes []string
	for _, cause := range slices.Sorted(maps.Keys(r.skipped)) {
		names := slices.Sorted(maps.Keys(r.skipped[cause]))
		if len(names) > shown {
			names = append(names[:shown], fmt.Sprintf("and %d more", len(names)-shown))
		}
		notes = append(notes, fmt.Sprintf("Catalogue rows are left out where %s: %s.", cause, strings.Join(names, ", ")))
	}
	return notes
}
