package catalogue

// KnownGPUs returns the data sheets that prism ships. The figures are NVIDIA's published ones,
// model-compiled and not checked against hardware. A bare name such as "A100" means the first listed.
func KnownGPUs() GPUs {
	return GPUs{
		// Name, architecture, chip, year, link, watts, GB, GB/s, then TFLOPS in FP32, TF32 and FP16.

		// Training accelerators.
		{"B200-SXM-180GB", "blackwell", "GB100", 2024, NVLink, 1000, 180, 7700, 75, 1125, 2250},
		{"H200-SXM-141GB", "hopper", "GH100", 2024, NVLink, 700, 141, 4800, 67, 494.5, 989},
		{"GH200-96GB", "hopper", "GH100", 2023, NVLink, 700, 96, 4000, 67, 494.5, 989},
		{"H100-SXM-80GB", "hopper", "GH100", 2022, NVLink, 700, 80, 3350, 67, 494.5, 989},
		{"H100-PCIe-80GB", "hopper", "GH100", 2022, PCIe, 350, 80, 2000, 51.2, 378, 756},
		{"H100NVL", "hopper", "GH100", 2023, PCIe, 400, 94, 3900, 60, 417.5, 835.5},
		{"A100-SXM-40GB", "ampere", "GA100", 2020, NVLink, 400, 40, 1555, 19.5, 156, 312},
		{"A100-SXM-80GB", "ampere", "GA100", 2020, NVLink, 400, 80, 2039, 19.5, 156, 312},
		{"A100-PCIe-40GB", "ampere", "GA100", 2020, PCIe, 250, 40, 1555, 19.5, 156, 312},
		{"A100-PCIe-80GB", "ampere", "GA100", 2021, PCIe, 300, 80, 1935, 19.5, 156, 312},
		{"A30", "ampere", "GA100", 2021, PCIe, 165, 24, 933, 10.3, 82, 165},
		{"V100-SXM-16GB", "volta", "GV100", 2017, NVLink, 300, 16, 900, 15.7, 0, 125},
		{"V100-SXM-32GB", "volta", "GV100", 2018, NVLink, 300, 32, 900, 15.7, 0, 125},
		{"V100-PCIe-16GB", "volta", "GV100", 2017, PCIe, 250, 16, 900, 14, 0, 112},
		{"V100-PCIe-32GB", "volta", "GV100", 2018, PCIe, 250, 32, 900, 14, 0, 112},
		{"P100-PCIe-16GB", "pascal", "GP100", 2016, PCIe, 250, 16, 732, 9.3, 0, 0},

		// General data centre cards.
		{"L40S", "ada", "AD102", 2023, PCIe, 350, 48, 864, 91.6, 183, 362},
		{"L40", "ada", "AD102", 2022, PCIe, 300, 48, 864, 90.5, 90.5, 181},
		{"L4", "ada", "AD104", 2023, PCIe, 72, 24, 300, 30.3, 60, 121},
		{"A40", "ampere", "GA102", 2020, PCIe, 300, 48, 696, 37.4, 74.8, 149.7},
		{"A10G", "ampere", "GA102", 2021, PCIe, 300, 24, 600, 35, 35, 70},
		{"A10", "ampere", "GA102", 2021, PCIe, 150, 24, 600, 31.2, 62.5, 125},
		{"T4", "turing", "TU104", 2018, PCIe, 70, 16, 320, 8.1, 0, 65},

		// Workstation cards.
		{"RTX6000Ada", "ada", "AD102", 2022, PCIe, 300, 48, 960, 91.1, 182.1, 364.2},
		{"RTXA6000", "ampere", "GA102", 2020, PCIe, 300, 48, 768, 38.7, 77.4, 154.8},
		{"RTXA5500", "ampere", "GA102", 2022, PCIe, 230, 24, 768, 34.1, 68.2, 136.4},
		{"RTXA5000", "ampere", "GA102", 2021, PCIe, 230, 24, 768, 27.8, 55.6, 111.1},
		{"RTXA4500", "ampere", "GA102", 2021, PCIe, 200, 20, 640, 23.7, 47.3, 94.6},
		{"RTXA4000", "ampere", "GA104", 2021, PCIe, 140, 16, 448, 19.2, 38.3, 76.7},
		{"QuadroRTX8000", "turing", "TU102", 2018, PCIe, 260, 48, 672, 16.3, 0, 130.5},
		{"QuadroRTX6000", "turing", "TU102", 2018, PCIe, 260, 24, 672, 16.3, 0, 130.5},
		{"QuadroRTX5000", "turing", "TU104", 2018, PCIe, 230, 16, 448, 11.2, 0, 89.2},
		{"TitanRTX", "turing", "TU102", 2018, PCIe, 280, 24, 672, 16.3, 0, 130.5},

		// GeForce.
		{"RTX5090", "blackwell", "GB202", 2025, ViaHost, 575, 32, 1792, 104.8, 104.8, 209.5},
		{"RTX4090", "ada", "AD102", 2022, ViaHost, 450, 24, 1008, 82.6, 82.6, 165.2},
		{"RTX3090", "ampere", "GA102", 2020, ViaHost, 350, 24, 936, 35.6, 35.6, 71.2},
		{"RTX3080", "ampere", "GA102", 2020, ViaHost, 320, 10, 760, 29.8, 29.8, 59.5},
		{"RTX3070", "ampere", "GA104", 2020, ViaHost, 220, 8, 448, 20.3, 20.3, 40.6},
		{"RTX2080Ti", "turing", "TU102", 2018, ViaHost, 250, 11, 616, 13.4, 0, 53.8},
		{"GTX1080Ti", "pascal", "GP102", 2017, ViaHost, 250, 11, 484, 11.3, 0, 0},
	}
}
