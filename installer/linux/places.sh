# shellcheck shell=sh disable=SC2034
# Where an installation lives. Clinics are elsewhere, in the data folder's sightcast/.
programs=$HOME/.local/lib/sightcast
command=$HOME/.local/bin/sightcast
data=${XDG_DATA_HOME:-$HOME/.local/share}
entry=$data/applications/sightcast.desktop
icon=$data/icons/hicolor/scalable/apps/sightcast.svg

refuse() {
  printf '%s\n' "$1" >&2
  exit 1
}

owns_command() {
  [ "$(readlink "$command")" = "$programs/current/sightcast" ]
}

is_running() {
  for process in /proc/[0-9]*/exe; do
    # shellcheck disable=SC3013
    if [ "$process" -ef "$1/sightcast" ]; then return 0; fi
  done
  return 1
}
