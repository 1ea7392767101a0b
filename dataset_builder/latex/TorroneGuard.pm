# Loaded into latexmlc before LaTeXML, to close the ways in which a document gets Perl of its own run.
package TorroneGuard;

# First in the file, so that a binding sees none of its variables and pragmas.
sub evaluate { return eval shift; }

use strict;
use warnings;
no warnings qw(once redefine);
use Cwd            qw(realpath);
use File::Basename qw(dirname);

my %named_in_bindings;
our $in_project_style = 0;

# LaTeXML loads a binding with `do`, from wherever it finds one. Only its own and those beside this file may pass.
sub load_binding {
  my ($path) = @_;
  my $real = realpath($path) // '';
  my @homes = map { realpath($_) } dirname(__FILE__), dirname($INC{'LaTeXML/Package.pm'});
  $@ = '';
  return unless grep { index($real, "$_/") == 0 } @homes;
  open(my $file, '<', $real) or die "Cannot read $real: $!";
  my $code = do { local $/; <$file> };
  $named_in_bindings{$_} = 1 for $code =~ /&(\w+)\(/g;
  # The binding of pgfmath hands the document's expressions to Perl's eval, and parses them only if that fails.
  $code =~ s/\beval\s+(\$\w+)/TorroneGuard::calculate($1)/g;
  return evaluate("package LaTeXML::Package;\n#line 1 \"$real\"\n$code"); }

sub calculate {
  my ($expression) = @_;
  return evaluate($expression) if $expression =~ m{\A[0-9.+\-*/() ]*\z};
  $@ = "not plain arithmetic\n";
  return; }

sub wrap {
  my ($name, $wrapper) = @_;
  no strict 'refs';
  die "This version of LaTeXML has no $name, so it cannot be guarded\n" unless defined &$name;
  my $original = \&$name;
  *$name = sub { $wrapper->($original, @_) };
  return; }

BEGIN {
  *CORE::GLOBAL::do = sub { caller eq 'LaTeXML::Package' ? load_binding($_[0]) : CORE::do($_[0]) };
  # Labels need no pictures, so neither LaTeX nor ImageMagick is run on them.
  *CORE::GLOBAL::system = sub { $? = -1 };
  $INC{$_} = undef for qw(Image/Magick.pm Graphics/Magick.pm); }

INIT {
  require LaTeXML::Package;
  require LaTeXML::Core::Definition::Constructor::Compiler;

  # Some bindings put the document's words into a constructor's pattern, where &name(...) calls any function.
  wrap 'LaTeXML::Core::Definition::Constructor::Compiler::translate_value' => sub {
    my $original = shift;
    die "A document may not call $1\n" if /^&([\w:]*)\(/ && !$named_in_bindings{$1};
    return $original->(@_); };

  wrap 'LaTeXML::Core::Mouth::create' => sub {
    my ($original, $class, $source, @options) = @_;
    return $original->($class, ($source // '') =~ /^(https?|ftp):/ ? 'literal:' : $source, @options); };

  # While it interprets a project's style, LaTeXML would also interpret every package that this loads, and stall.
  wrap 'LaTeXML::Package::loadTeXDefinitions' => sub {
    my ($original, $request, $path, @options) = @_;
    local $in_project_style = $path !~ m{^/} || index($path, dirname(dirname(__FILE__))) == 0;
    return $original->($request, $path, @options); };
  wrap 'LaTeXML::Package::InputDefinitions' => sub {
    my ($original, $name, %options) = @_;
    $options{searchpaths_only} = 1 if $in_project_style && ($options{type} // '') eq 'sty' && !$options{noltxml};
    return $original->($name, %options); }; }

# A version that loads its bindings in another way has not been guarded, so its result must not be used.
END { $? ||= 1 unless %named_in_bindings; }

1;
