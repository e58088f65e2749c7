package catalogue

type size struct {
	name       string
	gpus       int
	usdPerHour float64
}

// Shipped returns on-demand list prices, for the smallest host of each GPU count that has eight
// vCPUs or more. Only prices with a known date are here. The sources are in docs/recommend.md.
func Shipped(gpus GPUs) *Catalogue {
	c := &Catalogue{GPUs: gpus}
	var place Instance
	offer := func(gpuName string, sizes ...size) {
		instance := place
		instance.GPU, _ = gpus.Find(gpuName, "")
		for _, s := range sizes {
			instance.Name, instance.Count, instance.USDPerHour = s.name, s.gpus, s.usdPerHour
			c.Instances = append(c.Instances, instance)
		}
	}

	place = Instance{Cloud: "aws", Region: "us-east-1", PriceDate: "2026-07-20"}
	offer("B200", size{"p6-b200.48xlarge", 8, 113.93})
	offer("H200", size{"p5en.48xlarge", 8, 63.30})
	offer("H100-SXM", size{"p5.4xlarge", 1, 6.88}, size{"p5.48xlarge", 8, 55.04})
	offer("A100-SXM-80GB", size{"p4de.24xlarge", 8, 27.45})
	offer("A100-SXM-40GB", size{"p4d.24xlarge", 8, 21.96})
	offer("V100-SXM-32GB", size{"p3dn.24xlarge", 8, 31.21})
	offer("V100-SXM-16GB", size{"p3.2xlarge", 1, 3.06}, size{"p3.8xlarge", 4, 12.24}, size{"p3.16xlarge", 8, 24.48})
	offer("L40S", size{"g6e.2xlarge", 1, 2.24}, size{"g6e.12xlarge", 4, 10.49}, size{"g6e.48xlarge", 8, 30.13})
	offer("L4", size{"g6.2xlarge", 1, 0.98}, size{"g6.12xlarge", 4, 4.60}, size{"g6.48xlarge", 8, 13.35})
	offer("A10G", size{"g5.2xlarge", 1, 1.21}, size{"g5.12xlarge", 4, 5.67}, size{"g5.48xlarge", 8, 16.29})
	offer("T4", size{"g4dn.2xlarge", 1, 0.75}, size{"g4dn.12xlarge", 4, 3.91}, size{"g4dn.metal", 8, 7.82})

	place = Instance{Cloud: "azure", PriceDate: "2023-08-16"}
	offer("A100-SXM-80GB", size{"ND96amsr_A100_v4", 8, 37.18})
	offer("A100-PCIe-80GB",
		size{"NC24ads_A100_v4", 1, 3.67}, size{"NC48ads_A100_v4", 2, 7.35}, size{"NC96ads_A100_v4", 4, 14.69})
	offer("T4", size{"NC8as_T4_v3", 1, 0.75}, size{"NC64as_T4_v3", 4, 4.35})

	place = Instance{Cloud: "gcp", PriceDate: "2023-08-16"}
	offer("A100-SXM-40GB", size{"a2-highgpu-1g", 1, 3.67}, size{"a2-highgpu-2g", 2, 7.34},
		size{"a2-highgpu-4g", 4, 14.68}, size{"a2-highgpu-8g", 8, 29.36}, size{"a2-megagpu-16g", 16, 55.68})
	offer("V100-SXM-16GB", size{"n1-highmem-8+1xV100", 1, 2.95}, size{"n1-highmem-16+2xV100", 2, 5.91},
		size{"n1-highmem-32+4xV100", 4, 11.81}, size{"n1-highmem-64+8xV100", 8, 23.63})
	offer("T4", size{"n1-highmem-8+1xT4", 1, 0.82}, size{"n1-highmem-16+2xT4", 2, 1.65}, size{"n1-highmem-32+4xT4", 4, 3.29})
	return c
}
