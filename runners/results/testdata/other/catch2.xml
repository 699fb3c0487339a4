<?xml version="1.0" encoding="UTF-8"?>
<Catch2TestRun name="sort" rng-seed="2545030980" xml-format-version="3" catch2-version="3.16.0" filters="&quot;strings&quot;">
  <TestCase name="strings" filename="sort.cpp" line="5">
    <BenchmarkResults name="build" samples="10" resamples="100000" iterations="1318" clockResolution="37.5225" estimatedDuration="369040">
      <!-- All values in nano seconds -->
      <mean value="18.7832" lowerBound="18.5332" upperBound="19.7688" ci="0.95"/>
      <standardDeviation value="0.740075" lowerBound="0.00580859" upperBound="1.21217" ci="0.95"/>
      <outliers variance="0.09" lowMild="0" lowSevere="0" highMild="1" highSevere="1"/>
    </BenchmarkResults>
    <Section name="long" filename="sort.cpp" line="6">
      <BenchmarkResults name="build" samples="10" resamples="100000" iterations="245" clockResolution="37.5225" estimatedDuration="374850">
        <!-- All values in nano seconds -->
        <mean value="156.077" lowerBound="110.122" upperBound="230.155" ci="0.95"/>
        <standardDeviation value="94.6043" lowerBound="56.2933" upperBound="118.279" ci="0.95"/>
        <outliers variance="0.896555" lowMild="0" lowSevere="0" highMild="0" highSevere="0"/>
      </BenchmarkResults>
      <OverallResults successes="0" failures="0" expectedFailures="0" skipped="false"/>
    </Section>
    <OverallResult success="true" skips="0"/>
  </TestCase>
  <OverallResults successes="0" failures="0" expectedFailures="0" skips="0"/>
  <OverallResultsCases successes="1" failures="0" expectedFailures="0" skips="0"/>
</Catch2TestRun>
