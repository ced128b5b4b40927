# shellcheck shell=bash
# Bash completion for gpuhost. Commands and options come from its own help.

# _gpuhost_offer COMPGEN_OPTION...: adds what matches the word being typed.
_gpuhost_offer() {
  mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@" -- "$current")
}

# _gpuhost_files SUFFIX...: folders, and the files that end in one of the suffixes.
_gpuhost_files() {
  local suffix
  compopt -o filenames 2>/dev/null
  _gpuhost_offer -d
  for suffix; do _gpuhost_offer -f -X "!*$suffix"; done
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

# The value of the option before the word being typed. Fails if that takes none.
_gpuhost_value() {
  case $command:$previous in
    report:--format) _gpuhost_offer -W 'text markdown csv json junit gbench html' ;;
    compare:--format) _gpuhost_offer -W 'text markdown json' ;;
    *:--device) _gpuhost_offer -W 'cpu all 0' ;;
    *:--shard) _gpuhost_offer -W slurm ;;
    *:--debug) _gpuhost_offer -c ;;
    *:--plugin-dir) _gpuhost_files ;;
    *:--out | *:-o) _gpuhost_files '' ;;
    *:--filter | *:--set | *:--seed | *:--repeat | *:--counter | *:--threshold) ;;
    *) return 1 ;;
  esac
}

_gpuhost() {
  local program=${COMP_WORDS[0]/#\~/$HOME} command=${COMP_WORDS[1]}
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} home
  COMPREPLY=()
  # Bash makes three words of --option=value.
  if [[ $current == = ]]; then
    current=
  elif [[ $previous == = ]]; then
    previous=${COMP_WORDS[COMP_CWORD - 2]}
  fi

  if ((COMP_CWORD == 1)); then
    if [[ $current == -* ]]; then
      _gpuhost_offer -W '--help --version'
    else
      _gpuhost_offer -W "$("$program" --help 2>/dev/null |
        sed -nE '/^Commands:/,/^$/s/^  ([a-z]+).*/\1/p')"
    fi
  elif _gpuhost_value; then
    return 0
  elif [[ $current == -* ]]; then
    _gpuhost_offer -W "$("$program" "$command" --help 2>/dev/null |
      sed -nE 's/^ {1,7}(-., )?(--[a-z-]+).*/\2/p')"
  else
    home=$(dirname -- "$(realpath -q -- "$(command -v -- "$program")")")
    case $command in
      run)
        _gpuhost_files .toml
        _gpuhost_names .toml "$home"/{.,../share/gpuhost}/scenarios
        ;;
      list) _gpuhost_names .so {"$home",.,"$home"/../lib/gpuhost}/plugins ;;
      build) _gpuhost_files .cu .cpp .cc .cxx .c ;;
      check) _gpuhost_files .so ;;
      report | compare | merge) _gpuhost_files '' ;;
    esac
  fi
  return 0
}

complete -F _gpuhost gpuhost
