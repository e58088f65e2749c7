//go:build integration

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

type composeService struct {
	Command []string
	Build   struct{ Context, Dockerfile string }
	Volumes []struct{ Type, Source, Target string }
	Ports   []struct {
		HostIP string `json:"host_ip"`
	}
}

// composeServices has Compose validate and merge the files, which needs no Docker engine.
func composeServices(t *testing.T, files ...string) map[string]composeService {
	var args []string
	for _, file := range files {
		args = append(args, "--file", repositoryRoot+"/deploy/docker/"+file)
	}
	command := exec.Command("docker-compose", append(args, "config", "--format=json")...)
	command.Stderr = t.Output()
	output, err := command.Output()
	require.NoError(t, err)
	var project struct{ Services map[string]composeService }
	require.NoError(t, json.Unmarshal(output, &project))
	return project.Services
}

// mount lays out the service's bind mounts under a new folder, which it returns.
func (s composeService) mount(t *testing.T) string {
	root := t.TempDir()
	for _, volume := range s.Volumes {
		if volume.Type != "bind" {
			continue
		}
		_, err := os.Stat(volume.Source)
		require.NoError(t, err)
		target := filepath.Join(root, volume.Target)
		require.NoError(t, os.MkdirAll(filepath.Dir(target), 0o700))
		require.NoError(t, os.Symlink(volume.Source, target))
	}
	return root
}

func TestComposeServicesTakeTheirSettings(t *testing.T) {
	services := composeServices(t, "compose.yml")
	require.Len(t, services, 4)
	roots := map[string]string{}
	for name, service := range services {
		roots[name] = service.mount(t)
		require.Len(t, service.Ports, 1)
		require.Equal(t, "127.0.0.1", service.Ports[0].HostIP, "%s has no password", name)
	}
	require.FileExists(t, filepath.Join(services["prism"].Build.Context, services["prism"].Build.Dockerfile))

	for name, check := range map[string][]string{"prometheus": {"promtool", "check", "config"}, "alertmanager": {"amtool", "check-config"}} {
		config := roots[name] + strings.TrimPrefix(services[name].Command[0], "--config.file=")
		output, err := exec.Command(check[0], append(check[1:], config)...).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}

	for _, prism := range []composeService{services["prism"], composeServices(t, "compose.yml", "compose.demo.yml")["prism"]} {
		root := prism.mount(t)
		words := []string{"prism"}
		for _, word := range prism.Command {
			words = append(words, strings.Replace(word, "=/", "="+root+"/", 1))
		}
		term := &terminal{t: t, upstreamURL: serveDemoCluster(t)}
		term.serve(term.aimPrism(words)[1:])
		require.Contains(t, newEndpoint(t, "http://"+term.prismAddress).ask("GET", "/api/v1/rules"), "GPUDemandBurstAhead")
	}
}
