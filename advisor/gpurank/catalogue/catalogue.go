package catalogue

import (
	"fmt"
	"slices"
	"strings"

	"prism/internal/output"
)

// MaxGPUCount is the most GPUs in one instance: a rack in one NVLink domain.
const MaxGPUCount = 72

// Instance is one machine for rent.
type Instance struct {
	Cloud, Name string
	// Region is empty where the price list names none.
	Region     string
	GPU        GPU
	Count      int
	USDPerHour float64
	// PriceDate is written 2006-01-02, or is empty if the price list gives none.
	PriceDate string
}

// Catalogue is the instances on offer and every GPU that has a data sheet.
type Catalogue struct {
	GPUs      GPUs
	Instances []Instance
	// Notes says what was left out of the price lists, and why.
	Notes []string
}

// Clouds returns the clouds' names, sorted.
func (c *Catalogue) Clouds() []string {
	var clouds []string
	for _, instance := range c.Instances {
		clouds = append(clouds, instance.Cloud)
	}
	slices.Sort(clouds)
	return slices.Compact(clouds)
}

// Find returns the instance called name or cloud/name.
func (c *Catalogue) Find(name string) (Instance, error) {
	var found *Instance
	for _, instance := range c.Instances {
		if !strings.EqualFold(name, instance.Name) && !strings.EqualFold(name, instance.Cloud+"/"+instance.Name) {
			continue
		}
		if found != nil && (found.GPU != instance.GPU || found.Count != instance.Count) {
			return Instance{}, fmt.Errorf("several different instances are called %.60q; write it as %s/%s, or give the GPU and their number",
				name, instance.Cloud, instance.Name)
		}
		found = &instance
	}
	if found == nil {
		return Instance{}, fmt.Errorf("the catalogue has no instance %.60q; give the GPU and their number instead", name)
	}
	return *found, nil
}

// Table lists the instances in the columns that [Catalogue.Read] takes.
func (c *Catalogue) Table() output.Table {
	var rows [][]any
	for _, i := range c.Instances {
		rows = append(rows, []any{i.Cloud, i.Name, i.Region, i.GPU.Name, i.Count, i.USDPerHour, i.PriceDate})
	}
	return output.NewTable([]string{"cloud", "instance", "region", "gpu", "gpu_count", "usd_per_hour", "price_date"}, rows)
}
