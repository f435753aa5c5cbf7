package process

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/bindingtest"
	"github.com/paso/paso/internal/testing/mpitest"
	"github.com/paso/paso/internal/testing/testenv"
)

// plainAndSanitized runs a subtest for each of the two builds.
func plainAndSanitized(t *testing.T, test func(t *testing.T, paso bindingtest.Install)) {
	t.Run("plain", func(t *testing.T) { test(t, bindingtest.MPICH(t)) })
	t.Run("sanitized", func(t *testing.T) { test(t, bindingtest.Sanitized(t)) })
}

// inNewFolder runs a command that must succeed, and returns its output.
func inNewFolder(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	command.Dir = t.TempDir()
	return bindingtest.Output(t, command)
}

// runScenarios runs each scenario that a program lists, in a process of its own.
func runScenarios(t *testing.T, source string) {
	plainAndSanitized(t, func(t *testing.T, paso bindingtest.Install) {
		program := paso.CompileLibpaso(t, source)
		scenarios := strings.Fields(bindingtest.Output(t, bindingtest.Command(t, program)))
		require.NotEmpty(t, scenarios)
		for _, scenario := range scenarios {
			t.Run(scenario, func(t *testing.T) { inNewFolder(t, bindingtest.Command(t, program, scenario)) })
		}
	})
}

func TestSignals(t *testing.T)  { runScenarios(t, "testdata/signals.c") }
func TestForks(t *testing.T)    { runScenarios(t, "testdata/forks.c") }
func TestSettings(t *testing.T) { runScenarios(t, "testdata/settings.c") }

func TestMissingEngineIsAnError(t *testing.T) {
	paso := bindingtest.MPICH(t)
	program := paso.CompileLibpaso(t, "testdata/settings.c")
	loader, err := os.ReadFile(filepath.Join(paso.Prefix, "lib", "libpaso.so"))
	require.NoError(t, err)
	alone := filepath.Join(t.TempDir(), "libpaso.so")
	require.NoError(t, os.WriteFile(alone, loader, 0o755))

	command := bindingtest.Command(t, program, "open_file_limit")
	command.Env = append(command.Env, "LD_PRELOAD="+alone)
	command.Dir = t.TempDir()
	output, err := command.CombinedOutput()
	require.EqualError(t, err, "exit status 1")
	assert.Regexp(t, `cannot load paso's engine: /.*/libpaso-engine.so: .*No such file`, string(output))
}

func TestRanks(t *testing.T) {
	run := func(t *testing.T, paso bindingtest.Install, launcher mpitest.Launcher) {
		program := paso.CompileLibpaso(t, "testdata/ranks.c")
		for scenario, warnings := range map[string]int{"single": 1, "multiple": 0} {
			output := inNewFolder(t, launcher.Command(t, 4, program, scenario))
			assert.Equal(t, warnings, strings.Count(output, "AsyncWrite is off"), output)
		}
		inNewFolder(t, launcher.Command(t, 2, program, "long"))
	}
	t.Run("MPICH", func(t *testing.T) { run(t, bindingtest.MPICH(t), mpitest.MPICH(t)) })
	t.Run("OpenMPI", func(t *testing.T) { run(t, bindingtest.OpenMPI(t), mpitest.OpenMPI(t)) })
	t.Run("sanitized", func(t *testing.T) {
		run(t, bindingtest.Sanitized(t), mpitest.MPICH(t).With(bindingtest.ExcuseMPICH()))
	})
}

// standInDrivers builds those of CUDA and HIP, and returns their paths.
func standInDrivers(t *testing.T) (paths []string) {
	for name, vendor := range map[string]string{"libcuda.so.1": "-DCUDA", "libamdhip64.so.6": "-DHIP"} {
		driver := filepath.Join(t.TempDir(), name)
		flags := []string{"testdata/driver.c", vendor, "-shared", "-fPIC", "-Wl,-soname," + name, "-o", driver}
		bindingtest.Output(t, exec.Command("gcc", flags...))
		paths = append(paths, driver)
	}
	return paths
}

func TestDevicePointersWithStandInDriver(t *testing.T) {
	plainAndSanitized(t, func(t *testing.T, paso bindingtest.Install) {
		program := paso.CompileLibpaso(t, "testdata/devices.c", "-ldl")
		for _, driver := range standInDrivers(t) {
			inNewFolder(t, bindingtest.Command(t, program, driver))
		}
	})
}

func TestDeviceArraysAreColumnMajor(t *testing.T) {
	dropIn := bindingtest.Sanitized(t).ADIOS2().WithoutMPI()
	for _, driver := range standInDrivers(t) {
		program := dropIn.Compile(t, "testdata/layouts.cpp", driver, "-Wl,-rpath,"+filepath.Dir(driver))
		inNewFolder(t, bindingtest.Command(t, program))
	}
}

func TestGPUFromCUDAPrograms(t *testing.T) {
	for _, program := range []string{"nvcc", "nvidia-smi"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("it needs an NVIDIA GPU and its compiler: %v", err)
		}
	}
	root := bindingtest.Serial(t).ADIOS2().Root
	lib := filepath.Join(root, "lib")
	for _, source := range []string{testenv.Root("bindings", "examples", "cuda", "wave.cu"), "testdata/memories.cu"} {
		program := filepath.Join(t.TempDir(), "program")
		bindingtest.Output(t, exec.Command("nvcc", source, "-o", program, "-I"+filepath.Join(root, "include"),
			"-L"+lib, "-Xlinker=-rpath,"+lib, "-ladios2_cxx", "-lcuda"))
		inNewFolder(t, bindingtest.Command(t, program))
	}
}
