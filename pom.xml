<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.lapse</groupId>
    <artifactId>lapse-bom</artifactId>
    <version>0.3.0</version>
    <relativePath>bom/pom.xml</relativePath>
  </parent>

  <artifactId>lapse-parent</artifactId>
  <packaging>pom</packaging>

  <name>Lapse</name>
  <description>The parent of Lapse's modules, with their shared build settings.</description>

  <!-- The published modules. The profiles java-22 and programs-and-tests add the others. -->
  <modules>
    <module>bom</module>
    <module>core</module>
    <module>integrations/guava</module>
    <module>integrations/jcache</module>
    <module>integrations/micrometer</module>
    <module>integrations/redis</module>
    <module>integrations/spring-boot</module>
  </modules>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <!-- A fixed time for every archive entry makes the jars reproducible. -->
    <project.build.outputTimestamp>2026-12-25T00:00:00Z</project.build.outputTimestamp>
    <guava.version>33.8.0-jre</guava.version>
    <h2.version>2.5.252</h2.version>
    <jackson.version>2.23.0</jackson.version>
    <junit.version>5.14.5</junit.version>
    <picocli.version>4.7.7</picocli.version>
    <surefire.version>3.6.1</surefire.version>
    <!-- The source and Javadoc jars are slow to build, so "mvn package" leaves them out. -->
    <attachments.phase>verify</attachments.phase>
    <!-- Surefire's settings for the short build. Many tests mostly wait, so two JVMs share them. -->
    <excludedGroups>long</excludedGroups>
    <forkCount>2</forkCount>
    <!-- The last Error Prone that runs on Java 17. -->
    <errorprone.version>2.42.0</errorprone.version>
    <errorprone.flags>-Xplugin:ErrorProne -XepExcludedPaths:.*/target/generated-.*</errorprone.flags>
    <!-- The annotation packages are not needed at run time. -->
    <osgi.annotations>org.jspecify.*;com.google.errorprone.*;resolution:=optional</osgi.annotations>
    <osgi.imports>${osgi.annotations},*</osgi.imports>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.junit</groupId>
        <artifactId>junit-bom</artifactId>
        <version>${junit.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <!-- Kotlin needs these annotations on its class path to compile calls to Lapse. -->
    <dependency>
      <groupId>org.jspecify</groupId>
      <artifactId>jspecify</artifactId>
      <version>1.0.1</version>
    </dependency>
    <dependency>
      <groupId>com.google.errorprone</groupId>
      <artifactId>error_prone_annotations</artifactId>
      <version>${errorprone.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
      <version>3.27.7</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.awaitility</groupId>
      <artifactId>awaitility</artifactId>
      <version>4.4.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.16.0</version>
          <executions>
            <execution>
              <id>default-testCompile</id>
              <configuration>
                <useModulePath>false</useModulePath>
              </configuration>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>${surefire.version}</version>
          <configuration>
            <useModulePath>false</useModulePath>
            <properties>
              <configurationParameters>
                junit.jupiter.execution.timeout.default = 10 m
                junit.jupiter.execution.timeout.thread.mode.default = SEPARATE_THREAD
              </configurationParameters>
            </properties>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.5.1</version>
        </plugin>
        <!-- For the programs: their jars name the libraries in lib/. -->
        <plugin>
          <artifactId>maven-dependency-plugin</artifactId>
          <version>3.11.0</version>
          <executions>
            <execution>
              <phase>package</phase>
              <goals>
                <goal>copy-dependencies</goal>
              </goals>
              <configuration>
                <includeScope>runtime</includeScope>
                <outputDirectory>${project.build.directory}/lib</outputDirectory>
                <overWriteReleases>true</overWriteReleases>
                <silent>true</silent>
              </configuration>
            </execution>
          </executions>
        </plugin>
        <!-- For the libraries that are OSGi bundles. A bundle exports only its api.package. -->
        <plugin>
          <groupId>biz.aQute.bnd</groupId>
          <artifactId>bnd-maven-plugin</artifactId>
          <version>7.5.0</version>
          <configuration>
            <bnd><![CDATA[
              Bundle-SymbolicName: ${api.package}
              -exportcontents: ${api.package};-noimport:=true
              Import-Package: ${osgi.imports}
              -noimportjava: true
              -noextraheaders: true
              # The pom's developer and addresses are empty until the owner sets them.
              Bundle-Developers: unused
              -removeheaders: Private-Package, Bundle-Developers, Bundle-DocURL, Bundle-SCM
              # Error Prone's packages are imported only if a library uses an annotation that is kept at run time.
              -fixupmessages: "Unused Import-Package instructions: .com.google.errorprone...."
            ]]></bnd>
          </configuration>
          <executions>
            <execution>
              <goals>
                <goal>bnd-process</goal>
              </goals>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <artifactId>maven-source-plugin</artifactId>
          <version>3.4.0</version>
          <executions>
            <execution>
              <phase>${attachments.phase}</phase>
              <goals>
                <goal>jar-no-fork</goal>
              </goals>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <artifactId>maven-javadoc-plugin</artifactId>
          <version>3.12.0</version>
          <configuration>
            <doclint>all</doclint>
            <excludePackageNames>dev.lapse.engine:dev.lapse.engine.*:dev.lapse.redis.engine</excludePackageNames>
            <notimestamp>true</notimestamp>
            <quiet>true</quiet>
          </configuration>
          <executions>
            <execution>
              <phase>${attachments.phase}</phase>
              <goals>
                <goal>jar</goal>
              </goals>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <configuration>
            <java>
              <palantirJavaFormat>
                <version>2.103.0</version>
              </palantirJavaFormat>
            </java>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>
    <plugins>
      <plugin>
        <artifactId>maven-enforcer-plugin</artifactId>
        <executions>
          <execution>
            <id>build</id>
            <goals>
              <goal>enforce</goal>
            </goals>
            <configuration>
              <rules>
                <requireMavenVersion>
                  <version>[3.6.3,)</version>
                </requireMavenVersion>
                <requireJavaVersion>
                  <version>[17,)</version>
                </requireJavaVersion>
                <banDuplicatePomDependencyVersions/>
                <banDynamicVersions/>
                <requirePluginVersions/>
                <requireUpperBoundDeps>
                  <excludedScopes>
                    <scope>test</scope>
                    <scope>provided</scope>
                  </excludedScopes>
                  <excludes>
                    <!-- Not needed at run time. -->
                    <exclude>com.google.errorprone:error_prone_annotations</exclude>
                  </excludes>
                </requireUpperBoundDeps>
              </rules>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>java-22</id>
      <activation>
        <jdk>[22,)</jdk>
      </activation>
      <modules>
        <module>integrations/kernel-clock</module>
      </modules>
    </profile>
    <!-- The modules that are not published. They are built unless -DlibrariesOnly is given. -->
    <profile>
      <id>programs-and-tests</id>
      <activation>
        <property>
          <name>!librariesOnly</name>
        </property>
      </activation>
      <modules>
        <module>integrations/spring-boot/boot-4</module>
        <module>benchmarks</module>
        <module>examples/short-links</module>
        <module>stress-tests</module>
      </modules>
    </profile>
    <!-- Adds the tests that are tagged "long", some of which need both cores. The stress tests have more settings. -->
    <profile>
      <id>long</id>
      <properties>
        <excludedGroups/>
        <forkCount>1</forkCount>
      </properties>
    </profile>
    <!-- The rest of this profile is in bom/pom.xml. It signs in the phase verify, and only the jars that exist by then. -->
    <profile>
      <id>release</id>
      <properties>
        <attachments.phase>package</attachments.phase>
      </properties>
    </profile>
    <!-- Compares each library with its released jar. Run it through .ci/check-api, which builds those jars. -->
    <profile>
      <id>api-check</id>
      <build>
        <plugins>
          <plugin>
            <groupId>com.github.siom79.japicmp</groupId>
            <artifactId>japicmp-maven-plugin</artifactId>
            <version>0.27.0</version>
            <configuration>
              <oldVersion>
                <file>
                  <path>${released.jars}/${project.artifactId}.jar</path>
                </file>
              </oldVersion>
              <parameter>
                <breakBuildOnBinaryIncompatibleModifications>true</breakBuildOnBinaryIncompatibleModifications>
                <breakBuildOnSourceIncompatibleModifications>true</breakBuildOnSourceIncompatibleModifications>
                <onlyModified>true</onlyModified>
                <excludes>
                  <!-- Not API: the engine, and the members of a package-private interface, which count as public. -->
                  <exclude>dev.lapse.engine</exclude>
                  <exclude>dev.lapse.redis.engine</exclude>
                  <exclude>dev.lapse.redis.Topology$*</exclude>
                  <!-- The intended breaks since the release, one member each, as in dev.lapse.Cache#get(java.lang.Object).
                       CHANGELOG.md gives the upgrade step for each. -->
                  <exclude>dev.lapse.Cache#cleanUp()</exclude>
                  <exclude>dev.lapse.Cache#getAll(java.lang.Iterable)</exclude>
                  <exclude>dev.lapse.Cache#hottest(int)</exclude>
                  <exclude>dev.lapse.Cache#lease(java.lang.Object)</exclude>
                  <exclude>dev.lapse.Cache#lease(java.lang.Object,java.util.function.Function)</exclude>
                  <exclude>dev.lapse.Cache#maximum()</exclude>
                  <exclude>dev.lapse.Cache#peek(java.lang.Object)</exclude>
                  <exclude>dev.lapse.Cache#peekEntry(java.lang.Object)</exclude>
                  <exclude>dev.lapse.Cache#restore(java.lang.Iterable)</exclude>
                  <exclude>dev.lapse.Cache#save()</exclude>
                  <exclude>dev.lapse.Cache#removeIf(java.util.function.BiPredicate)</exclude>
                  <exclude>dev.lapse.Cache#setMaximum(long)</exclude>
                  <exclude>dev.lapse.Cache#settings()</exclude>
                  <exclude>dev.lapse.Cache#sizing()</exclude>
                  <exclude>dev.lapse.Cache#update(java.lang.Object,java.util.function.Function,java.time.Duration)</exclude>
                  <exclude>dev.lapse.Cache#weight()</exclude>
                  <exclude>dev.lapse.CacheStats#cachedFailures()</exclude>
                  <exclude>dev.lapse.CacheStats#evictedWeight()</exclude>
                  <exclude>dev.lapse.LoadingCache#getAllAsync(java.lang.Iterable)</exclude>
                  <exclude>dev.lapse.LoadingCache#lease(java.lang.Object)</exclude>
                  <exclude>dev.lapse.redis.NearCache#clear()</exclude>
                  <exclude>dev.lapse.redis.NearCache#getAll(java.lang.Iterable)</exclude>
                  <exclude>dev.lapse.redis.NearCache#getAll(java.lang.Iterable,java.util.function.Function)</exclude>
                  <exclude>dev.lapse.redis.NearCache#getAsync(java.lang.Object)</exclude>
                  <exclude>dev.lapse.redis.NearCache#getAsync(java.lang.Object,java.util.function.Function)</exclude>
                  <exclude>dev.lapse.redis.NearCache#removeByPrefix(java.lang.Object)</exclude>
                  <exclude>dev.lapse.redis.NearCacheStats#isTracking()</exclude>
                  <exclude>dev.lapse.redis.NearCacheStats#reconnects()</exclude>
                  <exclude>dev.lapse.redis.NearCacheStats#fallbacks()</exclude>
                  <exclude>dev.lapse.redis.NearCacheStats#decodeFailures()</exclude>
                </excludes>
              </parameter>
            </configuration>
            <executions>
              <execution>
                <phase>package</phase>
                <goals>
                  <goal>cmp</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
    <!-- Spotless and Error Prone on all code, NullAway on the source. Warnings fail the build, including
         Javadoc's. Outside this profile they do not, so that a new warning in a later JDK cannot stop an install. -->
    <profile>
      <id>lint</id>
      <properties>
        <maven.javadoc.failOnWarnings>true</maven.javadoc.failOnWarnings>
      </properties>
      <build>
        <plugins>
          <plugin>
            <groupId>com.diffplug.spotless</groupId>
            <artifactId>spotless-maven-plugin</artifactId>
            <executions>
              <execution>
                <phase>validate</phase>
                <goals>
                  <goal>check</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <failOnWarning>true</failOnWarning>
              <compilerArgs>
                <arg>-Xlint:rawtypes,unchecked,deprecation,cast,static,fallthrough,finally</arg>
                <arg>-XDcompilePolicy=simple</arg>
                <arg>--should-stop=ifError=FLOW</arg>
              </compilerArgs>
              <annotationProcessorPaths combine.children="append">
                <path>
                  <groupId>com.google.errorprone</groupId>
                  <artifactId>error_prone_core</artifactId>
                  <version>${errorprone.version}</version>
                </path>
                <path>
                  <groupId>com.uber.nullaway</groupId>
                  <artifactId>nullaway</artifactId>
                  <version>0.14.4</version>
                </path>
              </annotationProcessorPaths>
            </configuration>
            <executions>
              <execution>
                <id>default-compile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${errorprone.flags} -Xep:NullAway:ERROR -XepOpt:NullAway:AnnotatedPackages=dev.lapse</arg>
                  </compilerArgs>
                </configuration>
              </execution>
              <execution>
                <id>default-testCompile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${errorprone.flags} -Xep:NullAway:OFF -XepOpt:NullAway:AnnotatedPackages=dev.lapse</arg>
                  </compilerArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
