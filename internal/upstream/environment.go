package upstream

import (
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// inherited names the variables that a server gets from Ambit's environment:
// what programs and their launchers need to run, and nothing that holds a credential by design.
const inherited = " PATH HOME USER LOGNAME SHELL TERM TZ LANG LANGUAGE TMPDIR TMP TEMP DISPLAY WAYLAND_DISPLAY" +
	" XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_RUNTIME_DIR" +
	" HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY" +
	" SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS" +
	" NODE_PATH NVM_DIR VOLTA_HOME PNPM_HOME ASDF_DIR ASDF_DATA_DIR" +
	" NPM_CONFIG_REGISTRY NPM_CONFIG_CACHE NPM_CONFIG_PREFIX NPM_CONFIG_CAFILE NPM_CONFIG_USERCONFIG" +
	" VIRTUAL_ENV PYENV_ROOT PIP_INDEX_URL PIP_CERT UV_CACHE_DIR UV_TOOL_DIR UV_PYTHON UV_PYTHON_INSTALL_DIR UV_INDEX_URL UV_DEFAULT_INDEX UV_NATIVE_TLS" +
	" GOROOT GOPATH GOCACHE GOMODCACHE GOPROXY JAVA_HOME DOTNET_ROOT DOCKER_HOST DOCKER_CONTEXT" +
	" APPDATA LOCALAPPDATA USERPROFILE USERNAME HOMEDRIVE HOMEPATH SYSTEMDRIVE SYSTEMROOT WINDIR COMSPEC PATHEXT" +
	" PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) PROCESSOR_ARCHITECTURE "

// environment returns a server's variables. An address with a password in it
// is a secret like any other, and is passed only if the config names it.
func environment(own []string, configured map[string]string) []string {
	env := []string{}
	for _, entry := range own {
		name, value, _ := strings.Cut(entry, "=")
		name = strings.ToUpper(name)
		known := strings.Contains(inherited, " "+name+" ") || strings.HasPrefix(name, "LC_")
		address := strings.Contains(value, "://") || strings.HasSuffix(name, "_PROXY")
		if known && (!address || !strings.Contains(value, "@")) {
			env = append(env, entry)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(configured)) {
		env = append(env, name+"="+configured[name])
	}
	return env
}

// program looks for a bare command on the PATH that the config gives the server, before Ambit's own.
func program(c *Config) string {
	name := c.Command[0]
	if filepath.Base(name) != name {
		return name
	}
	for _, dir := range filepath.SplitList(c.Env["PATH"]) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(path) {
			return path
		}
	}
	return name
}
