<?xml version="1.0"?>
<!-- A file, written in the background, with the temperature compressed. -->
<adios-config>
  <operator name="lossless" type="bzip2">
    <parameter key="blockSize100k" value="9"/>
  </operator>

  <io name="simulation">
    <engine type="BP5">
      <parameter key="AsyncWrite" value="On"/>
    </engine>
    <variable name="T">
      <operation operator="lossless"/>
    </variable>
  </io>

  <io name="analysis">
    <engine type="BP5">
      <parameter key="OpenTimeoutSecs" value="30"/>
    </engine>
  </io>
</adios-config>
