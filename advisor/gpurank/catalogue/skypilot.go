package catalogue

import (
	"fmt"
	"regexp"
	"strings"
)

// pcieInstances matches the families that have the PCIe card of a GPU also sold as SXM: Azure's NC
// series, and Lambda's A100 instances below eight GPUs. SkyPilot names both forms alike.
var pcieInstances = regexp.MustCompile(`(?i)^(standard_)?nc\d|^gpu_[124]x_a100$`)

func usualForm(l listing) string {
	if pcieInstances.MatchString(l.Name) {
		return "pcie"
	}
	return ""
}

// attachHosts completes SkyPilot's list for Google Cloud, which prices GPUs and hosts in separate
// rows. A GPU row, which has no instance name, takes the name and adds the price of its usual host.
func attachHosts(listings []listing) []listing {
	hostPrices := map[[2]string]float64{}
	for _, l := range listings {
		if l.gpuName == "" {
			hostPrices[[2]string{l.Name, l.Region}] = l.USDPerHour
		}
	}
	for i := range listings {
		l := &listings[i]
		if l.Name != "" || l.USDPerHour == 0 {
			continue
		}
		host := googleHost(l.gpuName, int(l.count))
		if price := hostPrices[[2]string{host, l.Region}]; price > 0 {
			l.Name, l.USDPerHour = host, l.USDPerHour+price
			if strings.HasPrefix(host, "n1-") {
				l.Name = fmt.Sprintf("%s+%gx%s", host, l.count, l.gpuName)
			}
		}
	}
	return listings
}

func googleHost(gpu string, count int) string {
	switch gpu {
	case "A100":
		if count == 16 {
			return "a2-megagpu-16g"
		}
		return fmt.Sprintf("a2-highgpu-%dg", count)
	case "A100-80GB":
		return fmt.Sprintf("a2-ultragpu-%dg", count)
	case "H100":
		return fmt.Sprintf("a3-highgpu-%dg", count)
	case "H100-MEGA":
		return fmt.Sprintf("a3-megagpu-%dg", count)
	case "H200":
		return fmt.Sprintf("a3-ultragpu-%dg", count)
	case "B200":
		return fmt.Sprintf("a4-highgpu-%dg", count)
	case "L4":
		return fmt.Sprintf("g2-standard-%d", 12*count)
	}
	return fmt.Sprintf("n1-highmem-%d", 8*count)
}
