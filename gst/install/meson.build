# GStreamer scans its own directory and one in the user's home, which few prefixes lead to. So the
# plugin gets a link from the one that goes with the prefix.
prefix = get_option('prefix')
installed_dir = prefix / plugin_install_dir
system_dir = gst_deps[0].get_variable(pkgconfig: 'pluginsdir', default_value: installed_dir)
data_home = run_command('sh', '-c', 'printf %s "${XDG_DATA_HOME:-$HOME/.local/share}"', check: true)
user_dir = data_home.stdout() / 'gstreamer-1.0/plugins'

scanned_dir = ''
if system_dir.startswith(prefix + '/')
  scanned_dir = system_dir
elif user_dir.startswith(prefix + '/')
  scanned_dir = user_dir
elif prefix == '/usr/local'
  # Someone who owns /usr/local installs without root, and cannot make the link.
  rights = run_command('sh', '-c', '[ -w "$1" ] || [ ! -w "$2" ]', 'sh', system_dir, prefix,
    check: false)
  scanned_dir = rights.returncode() == 0 ? system_dir : ''
endif

needs_plugin_path = scanned_dir == ''
if not (needs_plugin_path or scanned_dir == installed_dir or fs.is_samepath(scanned_dir, installed_dir))
  name = fs.name(plugin.full_path())
  # A file there belongs to a package, or is the user's own copy.
  needs_plugin_path = fs.exists(scanned_dir / name) and not fs.is_symlink(scanned_dir / name)
  if not needs_plugin_path
    install_symlink(name, install_dir: scanned_dir, pointing_to: installed_dir / name)
  endif
endif

install_note = 'GStreamer finds the plugin in ' + scanned_dir
if needs_plugin_path
  install_note = 'Set GST_PLUGIN_PATH=@0@ for GStreamer to find the plugin'.format(installed_dir)
  # meson 1.0 shows an install script's arguments, and hides what it prints.
  meson.add_install_script('true', '#', install_note)
endif
