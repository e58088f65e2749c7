// Package plan is the capacity plan that `prism plan` and its endpoint give: what they take, and
// how they put it.
package plan

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"prism/advisor/gpurank/catalogue"
	"prism/forecaster"
	"prism/forecaster/capacity"
	"prism/internal/numbers"
)

const (
	day = 24 * time.Hour
	// DefaultHorizon is a quarter of a year.
	DefaultHorizon = 90 * day

	// Longer horizons go by the month.
	weeklyUpTo = 8 * 7 * day
	// mostGrowth bounds what a stated growth may multiply demand by.
	mostGrowth = 1e6
)

// Parameter is a flag of the command, after "plan.", and a parameter of the endpoint.
type Parameter struct{ Name, Help, Default string }

// Parameters lists what [ParseTerms] reads.
var Parameters = []Parameter{
	{Name: "capacity", Help: "The GPUs that there are: a number, a PromQL expression, or the name of a series in the file."},
	{Name: "service-level", Help: "The share of the time that demand must fit the capacity.", Default: "95%"},
	{Name: "instance", Help: "The instance of the catalogue that is rented, such as p4d.24xlarge."},
	{Name: "price", Help: "US dollars for an hour on demand: of the instance or, without one, of a GPU."},
	{Name: "reserved-price", Help: "The same for a reservation over the whole horizon, or a share of that price, such as 60%."},
	{Name: "growth", Help: "Growth to plan for in place of the trend that was found, such as 5%/month."},
	{Name: "by", Help: "The periods: week or month. Default: weeks for a horizon of up to eight."},
}

// ParameterError is a fault in the value of one parameter.
type ParameterError struct {
	Name string
	Err  error
}

func (e *ParameterError) Error() string { return e.Name + ": " + e.Err.Error() }
func (e *ParameterError) Unwrap() error { return e.Err }

// Prices are those of a plan, with where they are from.
type Prices struct {
	Instance string `json:"instance,omitempty"`
	capacity.Prices
	Date string `json:"date,omitempty"`
}

// Terms are what a plan is made under.
type Terms struct {
	ServiceLevel float64 `json:"service_level"`
	Prices       *Prices `json:"prices,omitempty"`
	GrowthText   string  `json:"growth,omitempty"`

	Horizon time.Duration `json:"-"`
	// Capacities are known at once for a number. For anything else the caller looks up CapacityQuery.
	Capacities    Capacities `json:"-"`
	CapacityQuery string     `json:"-"`

	zone    *time.Location
	monthly bool
	growth  *capacity.Growth
}

// ParseTerms reads the [Parameters], whose values it gets by name. Its error is a [ParameterError].
func ParseTerms(value func(name string) string, horizon time.Duration, zone *time.Location, offers *catalogue.Catalogue) (*Terms, error) {
	t := &Terms{Horizon: cmp.Or(horizon, DefaultHorizon), zone: zone}
	if t.Horizon < time.Hour || t.Horizon.Milliseconds() > forecaster.MaxAheadMs {
		return nil, &ParameterError{"horizon", errors.New("a plan covers from an hour to a year")}
	}
	t.monthly = t.Horizon > weeklyUpTo
	setters := map[string]func(string) error{
		"capacity": t.setCapacity, "service-level": t.setServiceLevel, "instance": func(name string) error { return t.setInstance(name, offers) },
		"price": t.setPrice, "reserved-price": t.setReservedPrice, "growth": t.setGrowth, "by": t.setPeriod,
	}
	for _, p := range Parameters {
		if text := cmp.Or(strings.TrimSpace(value(p.Name)), p.Default); text != "" {
			if err := setters[p.Name](text); err != nil {
				return nil, &ParameterError{p.Name, err}
			}
		}
	}
	return t, nil
}

// parseAmount reads a finite number that is not negative, after any of some signs around it.
func parseAmount(text, signs, example string) (float64, error) {
	amount, err := strconv.ParseFloat(strings.Trim(text, signs+" "), 64)
	if err != nil || !numbers.IsFinite(amount) || amount < 0 || amount > 1e15 {
		return 0, fmt.Errorf("%.40q is not a number from 0 up, written as in %s", text, example)
	}
	return amount, nil
}

func (t *Terms) setCapacity(text string) error {
	if strings.Trim(text, "0123456789.,'_ +-") != "" {
		t.CapacityQuery = text
		return nil
	}
	gpus, err := parseAmount(text, "", "1024")
	t.Capacities = NewCapacities(Capacity{GPUs: gpus})
	return err
}

func (t *Terms) setServiceLevel(text string) (err error) {
	if t.ServiceLevel, err = parseAmount(text, "%", "99.5%"); t.ServiceLevel > 1 || strings.HasSuffix(text, "%") {
		t.ServiceLevel /= 100
	}
	if err == nil && (t.ServiceLevel == 0 || t.ServiceLevel > 1) {
		return errors.New("give a share of the time above 0% and up to 100%, such as 95%")
	}
	return err
}

func (t *Terms) setInstance(name string, offers *catalogue.Catalogue) error {
	if offers == nil {
		return errors.New("there is no catalogue; give a price")
	}
	instance, err := offers.Find(name)
	if err != nil {
		return fmt.Errorf("%.60q is not one instance of the catalogue; name one of `prism recommend catalogue` as cloud/instance, or give a price alone", name)
	}
	t.Prices = &Prices{Instance: instance.Cloud + "/" + instance.Name, Date: instance.PriceDate}
	t.Prices.GPUs, t.Prices.OnDemand = instance.Count, instance.USDPerHour
	return nil
}

func (t *Terms) setPrice(text string) (err error) {
	t.Prices = cmp.Or(t.Prices, &Prices{Prices: capacity.Prices{GPUs: 1}})
	t.Prices.Date = ""
	if t.Prices.OnDemand, err = parseAmount(text, "$", "2.50"); err == nil && t.Prices.OnDemand == 0 {
		return errors.New("give a price above 0")
	}
	return err
}

func (t *Terms) setReservedPrice(text string) error {
	if t.Prices == nil {
		return errors.New("give an instance or a price too, to compare it with")
	}
	price, err := parseAmount(text, "$%", "1.50 or 60%")
	if strings.HasSuffix(text, "%") {
		price *= t.Prices.OnDemand / 100
	}
	if t.Prices.Reserved = &price; err == nil && price == 0 {
		return errors.New("give a price above 0")
	}
	return err
}

var (
	growthSpelling = regexp.MustCompile(`^([+-]?[\d.]+) *%(?: *(?:/|per |a ) *(\w+))?$`)
	periodDays     = map[string]float64{"day": 1, "d": 1, "week": 7, "w": 7, "month": 30.4375, "mo": 30.4375, "quarter": 91.3125, "year": 365.25, "yr": 365.25, "y": 365.25}
)

func (t *Terms) setGrowth(text string) error {
	misspelt := fmt.Errorf("%.40q is not a growth; write it as in 5%%/month, -2%%/week or 40%%/year", text)
	parts := growthSpelling.FindStringSubmatch(strings.ToLower(text))
	if parts == nil {
		return misspelt
	}
	percent, err := strconv.ParseFloat(parts[1], 64)
	period := time.Duration(periodDays[parts[2]] * float64(day))
	if written, err := model.ParseDuration(parts[2]); err == nil && written >= model.Duration(day) {
		period = time.Duration(written)
	} else if percent == 0 {
		period = day
	}
	if err != nil || period == 0 || percent <= -100 {
		return misspelt
	}
	t.GrowthText, t.growth = text, &capacity.Growth{Share: percent / 100, PeriodMs: float64(period.Milliseconds())}
	if factor := t.growth.Factor(t.Horizon.Milliseconds()); factor > mostGrowth || math.IsNaN(factor) {
		return fmt.Errorf("%s would multiply demand by over a million within the horizon", text)
	}
	return nil
}

func (t *Terms) setPeriod(text string) error {
	if t.monthly = strings.EqualFold(text, "month"); !t.monthly && !strings.EqualFold(text, "week") {
		return errors.New("give week or month")
	}
	return nil
}

// boundaries are the start, the Mondays or firsts of the month after it, and the horizon. No period
// is shorter than a day, unless the horizon is.
func (t *Terms) boundaries(start time.Time) []time.Time {
	times, end := []time.Time{start}, start.Add(t.Horizon)
	for days := 1; ; days++ {
		midnight := time.Date(start.Year(), start.Month(), start.Day()+days, 0, 0, 0, 0, t.zone)
		if end.Sub(midnight) < day {
			return append(times, end)
		}
		if begins := t.monthly && midnight.Day() == 1 || !t.monthly && midnight.Weekday() == time.Monday; begins && midnight.Sub(start) >= day {
			times = append(times, midnight)
		}
	}
}
