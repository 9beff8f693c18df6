#!/bin/sh
# unpack-debian.sh FOLDER PACKAGE PATH: makes FOLDER/bin/PACKAGE run the program at PATH of Debian's package, with the
# libraries that this machine lacks. Fetching and unpacking, unlike installing, need no root and change nothing else.
set -eu
folder=$1 package=$2 path=$3

apt() {
  apt-get -qq -o Dir::State::Lists="$folder/apt/lists" -o Dir::Cache="$folder/apt" -o Debug::NoLocking=true \
    -o APT::Sandbox::User="$(id -un)" -o Acquire::Languages=none "$@"
}

mkdir -p "$folder/apt/lists/partial" "$folder/apt/archives/partial" "$folder/bin"
apt update
apt install --download-only --reinstall --no-install-recommends "$package"
# A sandbox shows the lib that lies beside a bin of the PATH.
for archive in "$folder"/apt/archives/*.deb; do dpkg-deb --extract "$archive" "$folder/lib"; done
rm -r "$folder/apt"

cat >"$folder/bin/$package" <<END
#!/bin/sh
root=\${0%/*}/../lib
for each in "\$root"/usr/lib/*-linux-* "\$root"/usr/lib/*-linux-*/pulseaudio "\$root"/lib/*-linux-*; do
  export LD_LIBRARY_PATH="\$each\${LD_LIBRARY_PATH:+:\$LD_LIBRARY_PATH}"
done
exec "\$root/$path" "\$@"
END
chmod +x "$folder/bin/$package"
