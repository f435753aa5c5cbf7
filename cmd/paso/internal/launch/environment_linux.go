package launch

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// setEnvironment adds to the loader's variables, and keeps what the user has put in them.
func setEnvironment(library string) error {
	if strings.Contains(library, ":") {
		return fmt.Errorf("the loader cannot take %s, whose path has a colon; install paso elsewhere", library)
	}
	return errors.Join(appendToList("LD_AUDIT", library), reserveThreadStorage(), avoidSlowCalls())
}

func appendToList(variable, item string) error {
	items := strings.FieldsFunc(os.Getenv(variable), func(r rune) bool { return r == ':' })
	if !slices.Contains(items, item) {
		items = append(items, item)
	}
	return os.Setenv(variable, strings.Join(items, ":"))
}

// reserveThreadStorage makes room for libraries such as jemalloc. Under LD_AUDIT, glibc fixes the
// size of each thread's own storage before it has seen what they need, and has under 2 KiB to spare.
func reserveThreadStorage() error {
	const tunable = "glibc.rtld.optional_static_tls="
	if strings.Contains(os.Getenv("GLIBC_TUNABLES"), tunable) {
		return nil
	}
	// It comes out of each thread's stack, which may be as small as 16 KiB.
	return appendToList("GLIBC_TUNABLES", tunable+"8192")
}

// avoidSlowCalls has old loaders bind all functions at the start. Under LD_AUDIT, those before
// glibc 2.35 otherwise send every call between libraries through their profiler.
func avoidSlowCalls() error {
	if _, isSet := os.LookupEnv("LD_BIND_NOW"); isSet {
		return nil
	}
	version, _ := exec.Command("/usr/bin/getconf", "GNU_LIBC_VERSION").Output()
	if !profilesEveryCall(string(version)) {
		return nil
	}
	return os.Setenv("LD_BIND_NOW", "1")
}

// profilesEveryCall takes a version such as "glibc 2.28".
func profilesEveryCall(version string) bool {
	var minor int
	_, err := fmt.Sscanf(version, "glibc 2.%d", &minor)
	return err == nil && minor < 35
}
