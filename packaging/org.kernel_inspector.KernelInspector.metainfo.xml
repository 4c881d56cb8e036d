<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.kernel_inspector.KernelInspector</id>
  <name>Kernel Inspector</name>
  <summary>Find register spills and missing template instantiations</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <description>
    <p>
      Kernel Inspector opens CUDA, HIP and C++ libraries and their build logs, with no GPU toolkit installed.
      It shows a demangled tree of kernels and a heatmap of register spills, explains why symbols are missing,
      and compares two builds.
    </p>
  </description>
  <launchable type="desktop-id">kernel-inspector.desktop</launchable>
  <provides>
    <binary>kernel-inspector</binary>
    <binary>kinspect</binary>
  </provides>
  <content_rating type="oars-1.1"/>
  <releases>
    <release version="0.1.0" date="2027-01-02"/>
  </releases>
</component>
