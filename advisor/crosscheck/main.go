// Command crosscheck compares prism's tree learner and trace readers with other programs' results.
//
//	go run ./advisor/crosscheck gpurank FOLDER   # throughput.csv, gpus.csv, workloads.csv, baseline_predictions.csv
//	go run ./advisor/crosscheck ioshare FOLDER   # runs.csv, baseline_predictions.csv
//	go run ./advisor/crosscheck readers FOLDER   # traces and profiles, with expected.json
//
// It fails if they disagree.
package main

import (
	"log"
	"os"
)

func main() {
	checks := map[string]func(folder string) error{"gpurank": checkGPURank, "ioshare": checkIOShare, "readers": checkReaders}
	if len(os.Args) != 3 || checks[os.Args[1]] == nil {
		log.Fatal("usage: crosscheck gpurank|ioshare|readers FOLDER")
	}
	if err := checks[os.Args[1]](os.Args[2]); err != nil {
		log.Fatal(err)
	}
}
