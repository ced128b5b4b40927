# shellcheck shell=bash
# Bash completion for gpuhost. The build fills in the branches of _gpuhost from its commands.

# _gpuhost_offer COMPGEN_OPTION...: adds what matches the word being typed.
_gpuhost_offer() {
  mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@" -- "$current")
}

# _gpuhost_names SUFFIX FOLDER...: the files in the folders, by their bare names.
_gpuhost_names() {
  local folder file
  for folder in "${@:2}"; do
    for file in "$folder/$current"*"$1"; do
      file=${file%"$1"}
      [[ -f $file$1 && ${file##*/} != *[^A-Za-z0-9_-]* ]] && COMPREPLY+=("${file##*/}")
    done
  done
}

_gpuhost_nothing() { :; }
_gpuhost_words() { _gpuhost_offer -W "$*"; }
_gpuhost_programs() { _gpuhost_offer -c; }

_gpuhost_folders() {
  compopt -o filenames 2>/dev/null
  _gpuhost_offer -d
}

# _gpuhost_files [SUFFIX...]: folders, and the files that end in one of the suffixes.
_gpuhost_files() {
  local suffix
  _gpuhost_folders
  for suffix in "${@:-}"; do _gpuhost_offer -f -X "!*$suffix"; done
}

_gpuhost_scenarios() {
  _gpuhost_files .toml .so .py .cu .cpp .c
  _gpuhost_names .toml "$home"/{.,../share/gpuhost}/scenarios
}

_gpuhost_plugins() {
  _gpuhost_names .so {"$home",.,"$home"/../lib/gpuhost}/plugins
  _gpuhost_names .py plugins
  _gpuhost_names .kernel.toml plugins
}

_gpuhost() {
  local command=${COMP_WORDS[1]} current=${COMP_WORDS[COMP_CWORD]}
  local previous=${COMP_WORDS[COMP_CWORD - 1]} home
  home=$(dirname -- "$(realpath -q -- "$(command -v -- "${COMP_WORDS[0]/#\~/$HOME}")")")
  COMPREPLY=()
  # Bash makes three words of --option=value.
  if [[ $current == = ]]; then
    current=
  elif [[ $previous == = ]]; then
    previous=${COMP_WORDS[COMP_CWORD - 2]}
  fi
  if ((COMP_CWORD == 1)); then command=; fi

  case $command:$previous:$current in
    :*:-*) _gpuhost_words --help --version ;;
    # @COMPLETIONS@
  esac
  return 0
}

complete -F _gpuhost gpuhost
